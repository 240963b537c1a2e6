"""How files find their inputs, and what stands in when there are none."""

import json

import numpy as np
import pytest

from commands.models import echo, parse

NAMES = ["a", "a=b", "/scope/in:0"]


@pytest.fixture
def bind(commands, tmp_path, monkeypatch):
    """Runs a model of three inputs on files that each hold one number. Returns those, or the refusal."""
    monkeypatch.chdir(tmp_path)
    for number, name in enumerate(["0.npy", "1.npy", "2.npy", "lr=3.npy"]):
        np.save(name, np.float32(number))
    plan = commands.compile(echo([], names=NAMES))

    def run(arguments, status=0):
        flags = [word for argument in arguments for word in ("-i", argument)]
        finished = commands.onnxrun(*flags, plan, "--json", status=status)
        return finished.stderr if status else [out["max"] for out in json.loads(finished.stdout)["outputs"]]

    return run


@pytest.mark.parametrize(
    ("arguments", "numbers"),
    [
        (["2.npy", "0.npy", "1.npy"], [2, 0, 1]),
        (["/scope/in:0=0.npy", "a=b=1.npy", "a=2.npy"], [2, 1, 0]),
        (["0.npy", "1.npy", "a=2.npy"], [2, 0, 1]),
        (["lr=3.npy", "a=lr=3.npy", "0.npy"], [3, 3, 0]),
    ],
)
def test_files_bind_by_name_or_in_order(bind, arguments, numbers):
    assert bind(arguments) == numbers


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["0.npy", "1.npy"], "input '/scope/in:0' is missing"),
        (["0.npy"] * 4, "too many"),
        (["a=0.npy", "a=1.npy", "2.npy"], "'a' is given twice"),
        (["c=0.npy", "1.npy", "2.npy"], "names no input: the plan takes 'a'"),
        (["0.npy", "1.npy", "absent.npy"], "absent.npy"),
    ],
)
def test_files_that_do_not_bind_are_refused(bind, arguments, words):
    assert words in bind(arguments, status=1)


def test_random_inputs_are_announced_seeded_and_varied(commands):
    plan = commands.compile(echo(["batch", 3, "width"], names=["a", "b"]))
    assert "random data: 'a' f32[1, 3, 128]" in commands.onnxrun(plan).stderr
    (a, b), (a_again, _) = commands.run(plan, []), commands.run(plan, [])
    assert np.array_equal(a, a_again)
    assert not np.array_equal(a, b)
    assert 0 <= a.min() < 0.1 < 0.9 < a.max() < 1


def test_random_integers_are_valid_indices(commands):
    model = parse("""
        g (int64[batch, tokens] ids) => (float[batch, tokens] y) <float[2] table = {5, 7}> {
            y = Gather (table, ids)
        }""")
    assert set(commands.run(commands.compile(model), [])[0].flat) == {5, 7}


def test_shape_sizes_a_random_input(commands):
    plan = commands.compile(echo(["batch", 3]))
    assert commands.run(plan, [], "--shape", "x=5x3")[0].shape == (5, 3)
    assert "[5, 4]" in commands.onnxrun(plan, "--shape", "x=5x4", status=1).stderr
    assert "no input 'y'" in commands.onnxrun(plan, "--shape", "y=5x3", status=1).stderr
    assert "limit" in commands.onnxrun(plan, "--shape", f"x={2**40}x3", status=1).stderr


def test_an_input_of_any_rank_cannot_be_random(commands):
    assert "--shape" in commands.onnxrun(commands.compile(echo(None)), status=1).stderr


def test_one_output_may_go_to_a_file(commands, tmp_path):
    commands.onnxrun(commands.compile(echo([2])), "-i", "3,4", "-o", tmp_path / "y.npy")
    assert np.load(tmp_path / "y.npy").tolist() == [3, 4]
    pair = commands.compile(echo([2], names=["a", "b"]))
    assert "2 outputs" in commands.onnxrun(pair, "-o", tmp_path / "y.npy", status=1).stderr
