"""Each pitfall with all of its data sets on one executor: nothing of one run may leak into the next."""

from contextlib import closing

import pytest

from harness.cases import find_cases
from harness.commands import ROOT
from harness.compare import assert_all_close
from harness.player import Player

PITFALLS = find_cases(ROOT / "tests/cases/pitfalls") + find_cases(ROOT / "tests/cases/faults")


def test_there_are_pitfalls():
    assert any(len(list(case.data_sets())) > 1 for case in PITFALLS)


@pytest.mark.parametrize("flags", [[], ["-O0"]], ids=["optimized", "O0"])
@pytest.mark.parametrize("case", PITFALLS, ids=lambda case: case.name)
def test_data_sets_in_order_twice(commands, case, flags):
    data_sets = list(case.data_sets())
    assert data_sets
    with closing(Player(commands, threads=2)) as player:
        player.open(commands.compile(case.model, *flags))
        for number, data in enumerate(data_sets * 2):
            assert_all_close(player.run(data.inputs), data.outputs, case.tolerance, f"run {number}")
        assert player.warm_allocations() == 0
