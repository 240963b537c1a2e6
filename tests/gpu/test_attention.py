"""Attention's windows, masks and guards on the GPU targets."""

import pytest

from conformance.attention_forms import OPERATOR_FORMS, REPEATING_FORMS, SPELLED_FORMS, operator, spelled_out
from gpu.graphs import HALF_TOLERANCE
from harness.compare import assert_all_close

# PoCL takes a second or more to build each program.
each_driver = pytest.mark.parametrize(
    "driver", ["gles-minimum", pytest.param("cl", marks=pytest.mark.slow)], indirect=True
)


def check(commands, driver, form, *flags, tolerance=0):
    """Returns whether the device took the step."""
    plan = commands.compile(form.model, *flags)
    assert_all_close(commands.run(plan, form.inputs, *driver.flags), form.expected, tolerance)
    return "Attention" not in driver.operators_on_cpu(commands, plan, *commands.input_flags(form.inputs))


@each_driver
@pytest.mark.parametrize("name", OPERATOR_FORMS)
def test_the_operator(commands, driver, name):
    assert check(commands, driver, operator(**OPERATOR_FORMS[name]))


@each_driver
@pytest.mark.parametrize("name", SPELLED_FORMS)
def test_it_spelled_out(commands, driver, name):
    assert check(commands, driver, spelled_out(**SPELLED_FORMS[name]))


@pytest.mark.parametrize("driver", ["gles"], indirect=True)
@pytest.mark.parametrize("name", REPEATING_FORMS)
def test_a_repeated_operand_goes_to_the_cpu(commands, driver, name):
    assert not check(commands, driver, spelled_out(**REPEATING_FORMS[name]))


@pytest.mark.parametrize("driver", ["oclgrind-minimum"], indirect=True)
def test_no_item_races_or_strays(commands, driver):
    form = operator(
        5, 21, counts=[20, 2], is_causal=1, left_window_size=9, mask=OPERATOR_FORMS["cap-before-bias"]["mask"]
    )
    assert check(commands, driver, form)


@pytest.mark.parametrize("driver", ["cl"], indirect=True)
def test_an_f16_plan(commands, driver):
    form = operator(**OPERATOR_FORMS["everything"])
    assert check(commands, driver, form, "--type", "f16", tolerance=HALF_TOLERANCE)
