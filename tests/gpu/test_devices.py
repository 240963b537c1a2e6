"""Choosing a device, doing without one, and what is kept on disk."""

import json
import os
from concurrent.futures import ThreadPoolExecutor

import pytest

from gpu import graphs
from gpu.drivers import CL, GLES

TITLE = "onnxplan tuner file, version 1\n"
each_target = pytest.mark.parametrize("driver", ["cl", "gles"], indirect=True)


def test_devices_are_listed_and_chosen(commands):
    listed = commands.onnxrun("--list-devices").stdout
    assert "PoCL" in listed
    assert "llvmpipe" in listed
    plan = commands.check_model(*graphs.sine(), run_flags=[*CL, "--device", 0])
    assert "no OpenCL device 99" in commands.onnxrun(plan, *CL, "--device", 99, status=1).stderr
    assert "no OpenGL ES device 99" in commands.onnxrun(plan, *GLES, "--device", 99, status=1).stderr
    assert "--target cl" in commands.onnxrun(plan, "--device", 0, status=2).stderr


@pytest.mark.parametrize("target", ["cl", "gles"])
@pytest.mark.parametrize("lacking", ["drivers", "libraries"])
def test_with_no_device_it_warns_or_refuses(commands, tmp_path, monkeypatch, target, lacking):
    folder = tmp_path / "stand-ins"
    folder.mkdir()
    if lacking == "drivers":
        monkeypatch.setenv("OCL_ICD_VENDORS", str(folder))
        monkeypatch.setenv("__EGL_VENDOR_LIBRARY_DIRS", str(folder))
    else:
        for name in ("libOpenCL.so", "libOpenCL.so.1", "libEGL.so", "libEGL.so.1"):
            (folder / name).touch()  # Found first, and cannot be loaded.
        monkeypatch.setenv("LD_LIBRARY_PATH", str(folder))
    plan = commands.check_model(*graphs.sine(), run_flags=["--target", target])
    warned = commands.onnxrun(plan, "--target", target, "--info", "--json")
    assert "warning" in warned.stderr
    assert json.loads(warned.stdout)["target"] == "cpu"
    assert (
        f"'{target}' is not available"
        in commands.onnxrun(plan, "--target", target, "--no-fallback", status=1).stderr
    )


@each_target
def test_a_spoiled_cache_costs_only_time(commands, tmp_path, monkeypatch, driver):
    plan = commands.compile(graphs.sine()[0])
    first = commands.onnxrun(plan, *driver.flags, "-v")

    def builds():
        again = commands.onnxrun(plan, *driver.flags, "-v")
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


def test_the_cache_is_private_and_what_others_could_write_is_not_loaded(commands, tmp_path):
    plan = commands.compile(graphs.sine()[0])

    def log():
        return commands.onnxrun(plan, *GLES, "-v").stderr

    assert "building" in log()
    folder = tmp_path / "cache/onnxplan/programs"
    (file,) = folder.iterdir()
    for path, private, opened in ((folder, 0o700, 0o777), (folder, 0o700, 0o770), (file, 0o600, 0o666)):
        assert path.stat().st_mode & 0o777 == private
        path.chmod(opened)
        assert "building" in log()
        assert path.stat().st_mode & 0o777 == private
    folder.chmod(0o755)
    assert "building" not in log()
    assert folder.stat().st_mode & 0o777 == 0o700


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can give a file away")
def test_a_cache_of_another_user_is_not_used(commands, tmp_path):
    plan = commands.check_model(*graphs.sine(), run_flags=GLES)
    folder = tmp_path / "cache/onnxplan/programs"
    os.chown(next(folder.iterdir()), 65534, 65534)
    assert "building" in commands.onnxrun(plan, *GLES, "-v").stderr
    os.chown(folder, 65534, 65534)
    log = commands.onnxrun(plan, *GLES, "-v").stderr
    assert "building" in log
    assert "others can write" in log


@each_target
def test_a_software_device_gets_a_warning(commands, driver):
    assert (
        "is software and no GPU" in commands.onnxrun(commands.compile(graphs.sine()[0]), *driver.flags).stderr
    )


def test_processes_may_fill_one_cache_at_once(commands, tmp_path):
    plan = commands.compile(graphs.sine()[0])
    with ThreadPoolExecutor() as pool:
        outputs = set(pool.map(lambda _: commands.onnxrun(plan, *GLES).stdout, range(4)))
    warm = commands.onnxrun(plan, *GLES, "-v")
    assert outputs == {warm.stdout}
    assert "building" not in warm.stderr
    assert len(list((tmp_path / "cache/onnxplan/programs").iterdir())) == 1


def test_the_cache_drops_what_was_used_longest_ago(commands, tmp_path):
    folder = tmp_path / "cache/onnxplan/programs"
    folder.mkdir(mode=0o700, parents=True)
    for age, name in enumerate(["recent", "old"], 1):
        with (folder / name).open("wb") as file:
            file.truncate(200 << 20)
        os.utime(folder / name, (0, 1e9 - age))
    commands.check_model(*graphs.sine(), run_flags=GLES)
    names = {file.name for file in folder.iterdir()}
    assert len(names) == 2
    assert "recent" in names


@pytest.mark.parametrize("driver", [pytest.param("cl", marks=pytest.mark.slow), "gles"], indirect=True)
def test_tuning_is_done_once_and_keeps_what_it_does_not_know(commands, tmp_path, driver):
    file = tmp_path / "tuned.tsv"
    later = TITLE.replace("1", "7") + "Another GPU\tlinear 1x2x3x4\trun 1\t4\ta later field\na later line\n"
    file.write_text(later)
    flags = [*driver.flags, "--tune", "rapid", "--tuner-file", file]
    plan = commands.check_model(*graphs.fused_product(), run_flags=flags)
    assert file.read_text().startswith(later)
    assert "\tmatmul 2x37x20x42 NN\tdirect" in file.read_text()
    assert "tuning" not in commands.onnxrun(plan, *flags).stderr


def test_a_file_that_is_no_tuner_file_is_refused_and_kept(commands, tmp_path):
    plan = commands.compile(graphs.sine()[0])
    before = plan.read_bytes()
    refused = commands.onnxrun(plan, *GLES, "--tune", "rapid", "--tuner-file", plan, status=1)
    assert "not a tuner file" in refused.stderr
    assert plan.read_bytes() == before
    assert "missing" in commands.onnxrun(plan, *GLES, "--tuner-file", tmp_path / "missing", status=1).stderr


@each_target
def test_a_benchmark_tells_the_driver_and_the_upload_apart(commands, driver):
    plan = commands.compile(graphs.sine()[0])
    report = json.loads(commands.onnxrun(plan, *driver.flags, "--bench", "--runs", 3, "--json").stdout)
    assert 0 < report["context_ms"] < report["load_ms"]
    assert 0 < report["resident_ms"] < report["median_ms"]
