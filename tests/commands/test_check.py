"""onnxc --check holds a model against its test data."""

import numpy as np
import onnx
import pytest
from onnx import numpy_helper

from commands.models import echo, parse
from harness.cases import Case, DataSet
from harness.commands import ROOT

X = np.float32([1, -4, np.nan, np.inf])


def check(commands, inputs, outputs, *flags, model=None, status=0):
    case = Case(commands.save(model or echo(["n"], inputs[0].dtype)).parent)
    case.write_data_set(0, DataSet(inputs, outputs))
    finished = commands.onnxc(case.model, "--check", case.folder, *flags, status=status)
    return finished.stdout + finished.stderr


def test_each_output_of_each_set_gets_a_row(commands, tmp_path):
    case = Case(ROOT / "tests/cases/pitfalls/stale-value-info-after-batch-made-dynamic")
    text = commands.onnxc(case.model, "--check", case.folder, "-o", tmp_path / "plan").stdout
    rows = [line.split() for line in text.splitlines() if "test_data_set" in line]
    assert [(row[0][-1], row[-1]) for row in rows] == [("0", "ok"), ("1", "ok"), ("2", "ok")]
    assert (tmp_path / "plan").exists()
    assert "1 of 1" in commands.onnxc(case.model, "--check", case.folder / "test_data_set_1").stdout


def test_the_error_is_printed_and_judged(commands):
    assert "exact  ok" in check(commands, [X], [X])
    off = X + np.float32([0.25, 0, 0, 0])
    row = check(commands, [X], [off], status=1).splitlines()[3].split()
    assert row[1:6] == ["x.out", "0.25", "4", f"{10 * np.log10((1.25**2 + 16) / 0.25**2):.1f}", "WRONG"]
    check(commands, [X], [off], "--tolerance", "0.07")
    check(commands, [X], [off], "--tolerance", "0.06", status=1)


@pytest.mark.parametrize(
    ("given", "expected", "words"),
    [
        (X, np.float32([1, -4, 0, np.inf]), "WRONG in 1 of 4"),
        (X, np.float32([1, -4, np.nan, -np.inf]), "WRONG in 1 of 4"),
        (X, X[:3], "got f32[4], expected f32[3]"),
        (X, X.astype(np.float64), "expected f64[4]"),
        (np.int64([2**60]), np.int64([2**60 + 1]), "WRONG in 1 of 1"),
    ],
)
def test_what_no_rounding_explains_is_wrong(commands, given, expected, words):
    assert words in check(commands, [given], [expected], status=1)


def test_named_tensors_go_by_name(commands):
    case = Case(commands.save(parse("g (float a, float b) => (float y) { y = Sub (a, b) }")).parent)
    (case.folder / "test_data_set_0").mkdir()
    for file, name, number in [("input_0", "b", 1), ("input_1", "a", 3), ("output_0", "", 2)]:
        tensor = numpy_helper.from_array(np.array(number, np.float32), name)
        onnx.save_tensor(tensor, case.folder / f"test_data_set_0/{file}.pb")
    assert "1 of 1 outputs agree" in commands.onnxc(case.model, "--check", case.folder).stdout


def test_missing_or_damaged_data_is_no_pass(commands):
    assert "0 output files" in check(commands, [X], [], status=1)
    case = Case(commands.save(echo(["n"])).parent)
    assert "no test_data_set_0" in commands.onnxc(case.model, "--check", case.folder, status=1).stderr
    case.write_data_set(0, DataSet([X], [X]))
    (case.folder / "test_data_set_0/input_0.pb").write_text("<html>")
    message = commands.onnxc(case.model, "--check", case.folder, status=1).stderr
    assert "input_0.pb: it holds no ONNX tensor" in message
