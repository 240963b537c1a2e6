"""A runtime that is built for one real model stays small."""

import pytest

from bench import catalog
from bench.footprint.library import stripped_bytes
from harness.cases import Case

pytestmark = pytest.mark.slow


def test_the_aarch64_runtime_for_mobilenet_v2_is_at_most_500_kb(commands):
    plan = commands.compile(Case(catalog.case_folder("mobilenet_v2")).model)
    assert stripped_bytes(commands.scratch, plan) <= 500_000
