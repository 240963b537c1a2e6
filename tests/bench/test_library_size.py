"""The runtime stays small, whole and when it is built for one real model."""

import pytest

from bench import catalog
from bench.footprint.library import build_runtime, stripped_bytes
from harness.cases import Case
from harness.commands import ARM_BUILD


@pytest.mark.parametrize("arm_commands", ["max"], indirect=True)
def test_the_whole_aarch64_runtime_is_at_most_2_5_mb(arm_commands):
    assert stripped_bytes(ARM_BUILD, arm_commands.scratch) <= 2_500_000


@pytest.mark.slow
def test_the_aarch64_runtime_for_mobilenet_v2_is_at_most_500_kb(commands):
    plan = commands.compile(Case(catalog.case_folder("mobilenet_v2")).model)
    assert stripped_bytes(build_runtime(plan), commands.scratch) <= 500_000
