"""What tests/ports/run asks of the port that ONNXPLAN_PORT names. Plans come from the host's onnxc."""

import json
import os
import subprocess
from dataclasses import replace

import numpy as np
import onnx
import pytest
from PIL import Image

from commands.models import FASHION, SAMPLE, echo
from commands.sounds import write_wav
from harness.commands import Commands
from harness.compare import assert_all_close
from harness.models import noise, parse_model
from kept.test_plans import check, each_plan
from ports.runners import RUNNERS

PORT = os.environ["ONNXPLAN_PORT"]
HAS_MEDIA = PORT in ("armv7", "clang")
ARM_SETS = {"armv7": "neon", "musl-aarch64": "i8mm"}


@pytest.fixture
def port(commands: Commands) -> Commands:
    return replace(commands, runner=RUNNERS[PORT])


@each_plan
def test_a_kept_plan_runs(port, plan):
    for flags in (["--threads", 3], ["--isa", "scalar"]):
        check(port, plan, *flags)


def test_it_finds_the_processors_kernels(commands, port):
    plan = commands.compile(SAMPLE)
    assert port.info(plan)["isa"] == ARM_SETS.get(PORT, commands.info(plan)["isa"])
    assert (
        json.loads(port.onnxrun(plan, "--bench", "--runs", 1, "--cores", "0", "--json").stdout)["threads"]
        == 1
    )


def test_an_8_bit_plan_gives_the_hosts_bytes(commands, port):
    pictures = np.abs(noise(4, 1, 28, 28))
    # The softmax is a float step, whose rounding differs between processors.
    cut = ("--output-tensor", onnx.load(SAMPLE).graph.node[-1].input[0])
    plan = commands.compile(
        SAMPLE, *cut, "--type", "qasymm8", "--calibrate", commands.save_samples([pictures])
    )
    np.testing.assert_equal(port.run(plan, [pictures]), commands.run(plan, [pictures]))


@pytest.mark.parametrize("scale", [1e-37, 1e-39, 0.5])
def test_quantizing_tiny_numbers_and_halves_gives_the_hosts_bytes(commands, port, scale):
    model = parse_model(
        "g (float[n] x, float scale, int8 zero) => (y) { y = QuantizeLinear (x, scale, zero) }"
    )
    inputs = [np.float32(np.arange(-300, 300) * 0.25 * scale), np.float32(scale), np.int8(3)]
    plan = commands.compile(model)
    np.testing.assert_equal(port.run(plan, inputs), commands.run(plan, inputs))


def test_paths_and_names_may_be_unicode(commands, port, tmp_path):
    folder = tmp_path / "模型 é 🙂"
    folder.mkdir()
    commands.onnxc(commands.save(echo([3], names=["größe"])), "-o", folder / "план.plan")
    np.save(folder / "입력.npy", noise(3))
    port.onnxrun(folder / "план.plan", "-i", f"größe={folder}/입력.npy", "-o", folder / "résultats")
    np.testing.assert_equal(np.load(folder / "résultats/output_0.npy"), noise(3))
    assert "欠.plan" in port.onnxrun(folder / "欠.plan", status=1).stderr


def test_a_file_is_replaced_whole_and_never_if_it_is_read(port, tmp_path):
    plan, file = port.compile(echo([3])), tmp_path / "out/x.npy"
    file.parent.mkdir()
    for numbers in ("1,2,3", "4,5,6"):
        port.onnxrun(plan, "-i", numbers, "-o", file)
    os.link(file, tmp_path / "link.npy")
    assert "would overwrite" in port.onnxrun(plan, "-i", tmp_path / "link.npy", "-o", file, status=1).stderr
    assert (np.load(file).tolist(), list(file.parent.iterdir())) == ([4, 5, 6], [file])


def test_stdout_passes_bytes_as_they_are(port, tmp_path):
    command = [*port.runner, port.compile(echo([3], np.uint8)), "-i", "10,13,26", "-o", "-"]
    assert subprocess.run(command, capture_output=True, check=True).stdout.endswith(b" \n\n\r\x1a")


def test_pictures_and_sound_are_read_or_refused_by_name(commands, port, tmp_path):
    plan, picture = commands.compile(SAMPLE), FASHION / "pictures/bag.png"
    Image.open(picture).save(tmp_path / "bag.bmp")
    write_wav(tmp_path / "sound.wav", np.arange(99) % 7)
    for file in [tmp_path / "bag.bmp", *([picture] if HAS_MEDIA else [])]:
        assert_all_close(port.run(plan, [], "-i", file), commands.run(plan, [], "-i", picture))
    sound = port.onnxrun(
        port.compile(echo([1, "n"])), "-i", tmp_path / "sound.wav", status=int(not HAS_MEDIA)
    )
    if not HAS_MEDIA:
        assert "no libraries for sound" in sound.stderr
        assert "no libraries for PNG" in port.onnxrun(plan, "-i", picture, status=1).stderr


@pytest.mark.parametrize("size", [2**30, 2**32, 2**32 + 4, 2**62])
def test_sizes_past_4_gib_do_not_wrap(port, size):
    model = parse_model("g (int64[1] shape) => (y) { all = ConstantOfShape (shape) y = ReduceMax (all) }")
    finished = port.onnxrun(port.compile(model), "-i", size, "--limit", "tensor-bytes=1G", status=1)
    assert "too large" in finished.stderr
