"""Replays what the fuzzers have found. Most of it shows only under the sanitizers."""

from pathlib import Path

import pytest

from fuzz.seeds import write_seeds
from harness.commands import BUILD, call
from kept.plans import kept_plans

FINDINGS = sorted(Path(__file__).parent.glob("findings/*/*"))


def replay(target, *files):
    assert call(BUILD / f"tests/fuzz/fuzz-{target}", *files).stdout == f"{len(files)} replayed\n"


@pytest.mark.parametrize("finding", FINDINGS, ids=lambda file: f"{file.parent.name}-{file.name}")
def test_a_finding_stays_fixed(finding):
    replay(finding.parent.name, finding)


@pytest.mark.parametrize("target", ["npy", "picture", "sound", "list"])
def test_a_reader_takes_its_seeds(target, tmp_path):
    write_seeds(target, tmp_path / "seeds")
    replay(target, *(tmp_path / "seeds").iterdir())


@pytest.mark.parametrize(("target", "suffix"), [("plan", ".plan"), ("importer", ".onnx")])
def test_every_operator_keeps_within_its_own_values(target, suffix):
    replay(target, *(plan.with_suffix(suffix) for plan in kept_plans()))
