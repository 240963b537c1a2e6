"""Attention that an exporter spelled out becomes one step, with the meaning that the graph had."""

import pytest

from conformance.attention_forms import PLAIN, REPEATING_FORMS, SPELLED_FORMS, K, Q, V, spelled_out
from harness.compare import assert_all_close

EMPTY_FORMS = {
    "no-keys": {"masking": PLAIN, "k": K[:, :, :0], "v": V[:, :, :0]},
    "no-queries": {"masking": PLAIN, "q": Q[:, :, :0]},
    "no-heads": {"masking": PLAIN, "q": Q[:, :0], "k": K[:, :0], "v": V[:, :0]},
    "no-depth": {"masking": PLAIN, "q": Q[..., :0], "k": K[..., :0]},
}
FORMS = SPELLED_FORMS | REPEATING_FORMS | EMPTY_FORMS


@pytest.mark.parametrize("name", FORMS)
def test_it_keeps_its_meaning(commands, name):
    form = spelled_out(**FORMS[name])
    plan = commands.compile(form.model)
    for flags in (["--threads", 3], ["--isa", "scalar"]):
        assert_all_close(commands.run(plan, form.inputs, *flags), form.expected)
    if name not in EMPTY_FORMS:
        steps = {step["op"] for step in commands.info(plan, *commands.input_flags(form.inputs))["steps"]}
        assert "Attention" in steps
        assert not steps & {"MatMul", "Softmax", "IsNaN"}
