"""The cases whose 8-bit or f16 plans can lose the answer, wherever each kind of arithmetic runs."""

import pytest

from harness.cases import find_cases
from harness.commands import ROOT

CASES = find_cases(ROOT / "tests/cases/precision")
each_case = pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)


def test_there_are_cases_of_both_kinds():
    assert {case.flags[1] for case in CASES} == {"f16", "qasymm8"}


@each_case
@pytest.mark.parametrize("flags", [[], ["-O0"]], ids=["optimized", "O0"])
def test_on_the_host(commands, case, flags):
    commands.check_case(case.folder, flags)


@each_case
def test_in_half_arithmetic(commands, case, in_half):
    commands.check_case(case.folder, run_flags=in_half)


@each_case
@pytest.mark.parametrize("arm_commands", ["cortex-a76"], indirect=True)
def test_on_arm(arm_commands, case):
    arm_commands.check_case(case.folder)
