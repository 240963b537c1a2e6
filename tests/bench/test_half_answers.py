"""With no samples, f16 plans of detectors keep their confident detections in Arm's arithmetic."""

import pytest

from bench import answers, catalog
from harness.cases import Case
from harness.commands import HALF_ARITHMETIC

pytestmark = pytest.mark.slow

YOLO11, YOLO26 = ("yolo11n", "yolo11n-nms"), ("yolo26n", "yolo26n-nms")
AMPLIFIES = pytest.mark.xfail(reason="seeded, it amplifies rounding by 40 dB on some pictures", strict=True)


def check(commands, name, arrays, *flags):
    plan = commands.compile(Case(catalog.case_folder(name)).model, "--type", "f16")
    confident, kept, invented = answers.count_answers(
        name, arrays, lambda inputs: commands.run(plan, inputs, *flags)
    )
    print(f"{name}: {kept} of {confident} kept, {invented} invented")

    assert confident >= 20
    assert kept >= 0.9 * confident
    assert invented <= 0.1 * confident


@pytest.mark.parametrize("name", [*YOLO11, *(pytest.param(name, marks=AMPLIFIES) for name in YOLO26)])
def test_on_every_picture(commands, name):
    check(commands, name, answers.SUBJECTS[name].inputs(1), *HALF_ARITHMETIC)


@pytest.mark.parametrize("name", [*YOLO11, *YOLO26])
@pytest.mark.parametrize("arm_commands", ["cortex-a76"], indirect=True)
def test_on_the_first_picture_under_qemu(arm_commands, name):
    check(arm_commands, name, answers.SUBJECTS[name].inputs(1)[:1])
