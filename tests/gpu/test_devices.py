"""Choosing a device, doing without one, and what is kept on disk."""

import json

from gpu import graphs

CL = ["--target", "cl", "--no-fallback"]


def test_devices_are_listed_and_chosen(commands):
    assert "PoCL" in commands.onnxrun("--list-devices").stdout
    plan = commands.check_model(*graphs.sine(), run_flags=[*CL, "--device", 0])
    assert "no OpenCL device 99" in commands.onnxrun(plan, *CL, "--device", 99, status=1).stderr
    assert "--target cl" in commands.onnxrun(plan, "--device", 0, status=2).stderr


def test_with_no_device_it_warns_or_refuses(commands, tmp_path, monkeypatch):
    (tmp_path / "vendors").mkdir()
    monkeypatch.setenv("OCL_ICD_VENDORS", str(tmp_path / "vendors"))
    plan = commands.check_model(*graphs.sine(), run_flags=["--target", "cl"])
    warned = commands.onnxrun(plan, "--target", "cl", "--info", "--json")
    assert "warning" in warned.stderr
    assert json.loads(warned.stdout)["target"] == "cpu"
    assert "'cl' is not available" in commands.onnxrun(plan, *CL, status=1).stderr


def test_a_spoiled_cache_costs_only_time(commands, tmp_path, monkeypatch):
    plan = commands.compile(graphs.sine()[0])
    first = commands.onnxrun(plan, *CL, "-v")

    def builds():
        again = commands.onnxrun(plan, *CL, "-v")
        assert again.stdout == first.stdout
        return "building" in again.stderr

    assert not builds()
    (file,) = (tmp_path / "cache/onnxplan/programs").iterdir()
    whole = file.read_bytes()
    for spoiled in (b"", whole[:-100], whole[:40] + b"oops" + whole[44:]):
        file.write_bytes(spoiled)
        assert builds()
    assert not builds()
    monkeypatch.setenv("XDG_CACHE_HOME", str(file))  # No folder can be made in a file.
    assert builds()


def test_tuning_is_done_once_and_keeps_other_devices_lines(commands, tmp_path):
    file = tmp_path / "tuned.tsv"
    other = "Another GPU\tlinear 1x2x3x4\trun 1\t4\n"
    file.write_text(other)
    flags = [*CL, "--tune", "rapid", "--tuner-file", file]
    plan = commands.check_model(*graphs.fused_product(), run_flags=flags)
    assert file.read_text().startswith(other)
    assert "\tmatmul 2x37x20x42 NN\tdirect" in file.read_text()
    assert "tuning" not in commands.onnxrun(plan, *flags).stderr
    assert "missing" in commands.onnxrun(plan, *CL, "--tuner-file", tmp_path / "missing", status=1).stderr
