"""ONNX's node tests, from its wheel: with and without -O0, natively and as host-compiled plans under QEMU."""

import os
import tomllib
from pathlib import Path

import pytest

from harness.commands import CommandError
from harness.compare import assert_all_close
from harness.node_tests import node_cases
from harness.oracle import Oracle
from harness.player import Player, RefusalError

CASES = node_cases()
GROUPS = tomllib.loads(Path(__file__).with_name("exceptions.toml").read_text())["exception"]
EXCEPTIONS = {name: group for group in GROUPS for name in group["tests"]}

each_case = pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)


@pytest.fixture(scope="module")
def player_for():
    """One process serves all of a machine's cases: starting an emulator takes longer than most of them."""
    players = {}
    yield lambda commands: players.setdefault(commands.runner, Player(commands, threads=1))
    for player in players.values():
        player.close()


@pytest.fixture(scope="module")
def plan_folder(tmp_path_factory):
    """Shared by this run's workers, so that both machines get the plans of one compile."""
    base = tmp_path_factory.getbasetemp()
    folder = (base.parent if "PYTEST_XDIST_WORKER" in os.environ else base) / "node-plans"
    folder.mkdir(exist_ok=True)
    return folder


def judge(case, plan, level, commands, player):
    """Returns the outcome and its cause. A crash raises."""
    data_sets = list(case.data_sets())
    assert data_sets
    try:
        if not plan.exists():
            commands.onnxc(case.model, "-o", plan, level)
        player.open(plan)
        outputs = [player.run(data.inputs) for data in data_sets]
    except RefusalError as error:
        return "refused", error
    except CommandError as error:
        if error.status != 1:
            raise
        return "refused", error.stderr
    try:
        for actual, data in zip(outputs, data_sets, strict=True):
            assert_all_close(actual, data.outputs)
    except AssertionError as error:
        return "wrong", error
    return "right", "remove it from exceptions.toml"


def check(case, commands, player, plan_folder):
    exception = EXCEPTIONS.get(case.name)
    expected = exception["outcome"] if exception else "right"
    for level in ("-O1", "-O0"):
        outcome, cause = judge(case, plan_folder / f"{case.name}{level}.plan", level, commands, player)
        if outcome not in (("right", "wrong") if expected == "random" else (expected,)):
            pytest.fail(f"{outcome} with {level}, expected {expected}: {cause}", pytrace=False)
    if exception:
        pytest.xfail(exception["reason"])


@each_case
def test_natively(case, commands, player_for, plan_folder):
    check(case, commands, player_for(commands), plan_folder)


@each_case
@pytest.mark.parametrize("arm_commands", ["cortex-a76"], indirect=True)
def test_on_arm(case, arm_commands, player_for, plan_folder):
    check(case, arm_commands, player_for(arm_commands), plan_folder)


@pytest.mark.parametrize(
    "case",
    [case for case in CASES if EXCEPTIONS.get(case.name, {}).get("outcome") == "wrong"],
    ids=lambda case: case.name,
)
def test_where_the_data_differs_onnxruntime_agrees_with_us(case, commands):
    for data in case.data_sets():
        assert_all_close(
            commands.run(commands.compile(case.model), data.inputs), Oracle(case.model).run(data.inputs)
        )


def test_every_exception_names_a_case():
    assert len(CASES) == 1970
    assert set(EXCEPTIONS) <= {case.name for case in CASES}
