"""The GPU's kernels against onnxruntime, on PoCL and under Oclgrind."""

import re
from pathlib import Path

import pytest

from gpu import graphs

CL = ["--target", "cl", "--no-fallback"]
GRAPHS = [graphs.convolutions, graphs.transformer, graphs.lookups, graphs.both_sides, graphs.fused_product]


@pytest.fixture
def oclgrind(tmp_path, monkeypatch):
    """Makes the simulator the only device, and requires that it finds no fault."""
    (library,) = Path("/usr/lib").glob("oclgrind/liboclgrind-rt-icd.so")
    (tmp_path / "oclgrind.icd").write_text(str(library))
    monkeypatch.setenv("OCL_ICD_VENDORS", str(tmp_path / "oclgrind.icd"))
    monkeypatch.setenv("OCLGRIND_DATA_RACES", "1")
    monkeypatch.setenv("OCLGRIND_CHECK_API", "1")
    monkeypatch.setenv("OCLGRIND_LOG", str(tmp_path / "faults.txt"))
    yield
    assert (tmp_path / "faults.txt").read_text() == ""


@pytest.mark.parametrize("graph", GRAPHS)
def test_on_pocl(commands, graph):
    plan = commands.check_model(*graph(), run_flags=CL)
    on_cpu = {step["op"] for step in commands.info(plan, *CL)["steps"] if step["target"] != "cl"}
    assert on_cpu == ({"CumSum"} if graph is graphs.both_sides else set())


@pytest.mark.usefixtures("oclgrind")
@pytest.mark.parametrize("graph", GRAPHS)
def test_under_oclgrind(commands, graph):
    commands.check_model(*graph(), run_flags=CL)


@pytest.mark.usefixtures("oclgrind")
def test_a_device_with_small_limits(commands, monkeypatch):
    monkeypatch.setenv("OCLGRIND_MAX_WGSIZE", "12")
    monkeypatch.setenv("OCLGRIND_LOCAL_MEM_SIZE", "256")
    commands.check_model(*graphs.transformer(), run_flags=CL)


@pytest.mark.usefixtures("oclgrind")
@pytest.mark.parametrize(
    ("variant", "macro"),
    [
        ("staged 128x128 by 8x8 depth 8", "STAGE 8"),
        ("staged 32x32 by 2x4 depth 32", "STAGE 32"),
        ("direct 16x32 by 4x8 slices 8", "SLICES 8"),
        ("direct 64x64 by 8x4 slices 1", "SLICES 1"),
    ],
)
def test_each_kind_of_tile(commands, tmp_path, variant, macro):
    (tmp_path / "tuned").write_text(f"Oclgrind Simulator\tmatmul 2x37x20x42 NN\t{variant}\t1\r\n")
    flags = [*CL, "--tuner-file", tmp_path / "tuned", "--dump-kernels", tmp_path / "kernels"]
    commands.check_model(*graphs.fused_product(), run_flags=flags)
    (source,) = (tmp_path / "kernels").iterdir()  # One kernel holds all four operators.
    assert f"#define {macro}\n" in source.read_text()


def test_a_new_length_builds_nothing_and_indices_are_checked(commands):
    model, inputs = graphs.transformer()
    plan = commands.compile(model)
    assert "building" in commands.onnxrun(plan, *CL, "-v", *commands.input_flags(inputs)).stderr
    for length in (1, 40):
        flags = commands.input_flags(graphs.transformer(length)[1])
        assert "building" not in commands.onnxrun(plan, *CL, "-v", *flags).stderr
    refused = commands.onnxrun(plan, *CL, *commands.input_flags([inputs[0] + 7]), status=1)
    assert re.search("Gather.* 11", refused.stderr)
