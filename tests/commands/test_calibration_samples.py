"""Where calibration finds its samples. Equal samples give equal plans, however they are laid out."""

import os
import pty
import subprocess

import numpy as np
import pytest

from commands.calibration import calibrate, refusal, with_weights
from harness.commands import BUILD
from harness.models import noise

MODEL = with_weights("g (float[1, 16] x) => (float[1, 16] y) { y = MatMul (x, w) }", {"w": noise(16, 16)})
SAMPLES = dict(zip(["a one.npy", "b.NPY", "ç#3.npy"], noise(3, 1, 16), strict=True))


def save(path, array):
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("wb") as file:
        np.save(file, array)


@pytest.fixture
def folder(tmp_path):
    for name, array in SAMPLES.items():
        save(tmp_path / "data" / name, array)
    return tmp_path / "data"


@pytest.fixture
def clean_plan(commands):
    return calibrate(commands, MODEL, commands.save_samples(list(SAMPLES.values()))).plan.read_bytes()


def test_stray_files_are_left_out_and_subfolders_are_not(commands, folder, clean_plan):
    for stray in (".DS_Store", "._b.npy", "README.md", "Thumbs.db"):
        (folder / stray).write_text("stray")
    save(folder / ".ipynb_checkpoints/old.npy", 100 * noise(1, 16))
    (folder / "0 class").mkdir()
    (folder / "a one.npy").rename(folder / "0 class/a one.npy")

    result = calibrate(commands, MODEL, folder)

    assert result.plan.read_bytes() == clean_plan
    assert "README.md and 1 more" in result.stderr


@pytest.mark.parametrize(
    "form",
    [
        "data/{}\ndata/{}\ndata/{}",
        "\ufeffdata/{}\r\n\r\n  data/{} \t\r\n./data/{}\r\n\r\n",
        '# chosen by day\r"data/{}"\r"data/{}"\r"data/{}"\r',
        "data\n",
    ],
)
def test_a_list_as_people_save_it(commands, folder, clean_plan, form):
    (folder.parent / "list.txt").write_bytes(form.format(*SAMPLES).encode())
    assert calibrate(commands, MODEL, folder.parent / "list.txt").plan.read_bytes() == clean_plan


def test_a_list_may_start_from_the_current_folder(commands, folder, clean_plan, monkeypatch):
    (folder / "list.txt").write_text("".join(f"data/{name}\n" for name in SAMPLES))
    monkeypatch.chdir(folder.parent)
    assert calibrate(commands, MODEL, folder / "list.txt").plan.read_bytes() == clean_plan


def test_float64_and_a_missing_batch_axis_are_accepted(commands, clean_plan):
    samples = commands.save_samples([array[0].astype(np.float64) for array in SAMPLES.values()])
    assert calibrate(commands, MODEL, samples).plan.read_bytes() == clean_plan


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (b"data/b.NPY\r\n\r\ndata/gone.npy\r\n", "line 3: there is no 'data/gone.npy'"),
        ("data/b.NPY".encode("utf-16"), "UTF-16"),
        (b"\n\n", "has no samples"),
        (b"", "has no samples"),
    ],
)
def test_a_bad_list_is_explained(commands, folder, content, words):
    (folder.parent / "list.txt").write_bytes(content)
    assert words in refusal(commands, MODEL, folder.parent / "list.txt")


@pytest.mark.parametrize(
    ("array", "words"),
    [
        (np.full((1, 16), np.nan, np.float32), "odd.npy holds NaN"),
        (noise(2, 16), "expects f32[1, 16], but"),
        (np.ones((1, 16), np.uint8), "odd.npy holds u8[1, 16]"),
    ],
)
def test_a_bad_sample_is_named(commands, folder, array, words):
    save(folder / "odd.npy", array)
    assert words in refusal(commands, MODEL, folder)


def test_a_path_without_samples_is_refused(commands, tmp_path):
    assert "absent" in refusal(commands, MODEL, tmp_path / "absent")
    assert "has no samples" in refusal(commands, MODEL, commands.save_samples([]))


def test_picture_flags_are_refused_for_a_model_without_pictures(commands, folder):
    assert "need an input of floats or u8" in refusal(commands, MODEL, folder, "--mean", "0.5")


def test_several_inputs_take_a_folder_for_each_sample(commands, tmp_path):
    graph = "g (float[n, 16] x, float[n, 16] z) => (float[n, 16] y) { p = MatMul (x, w) y = Add (p, z) }"
    model = with_weights(graph, {"w": noise(16, 16)})
    model.graph.input[1].name = model.graph.node[1].input[1] = "serving/bias:0"
    layouts = {"named": ("x", "serving_bias_0"), "counted": ("input_0", "input_1")}
    for layout, stems in layouts.items():
        for rows in (1, 5):
            for stem, array, scale in zip(stems, noise(2, rows, 16), (1, 50), strict=True):
                save(tmp_path / layout / str(rows) / f"{stem}.npy", scale * array)

    named, counted = (calibrate(commands, model, tmp_path / layout) for layout in layouts)

    assert named.plan.read_bytes() == counted.plan.read_bytes()
    assert named.outputs["y"] > 30
    (tmp_path / "named/5/x.npy").unlink()
    assert "named/5 has no file for input 'x'" in refusal(commands, model, tmp_path / "named")
    assert "the model has 2 inputs" in refusal(commands, model, tmp_path / "named/1/x.npy")


def command_line(commands, model, samples):
    flags = ["-o", commands.scratch / "model.plan", "--type", "qasymm8", "--calibrate", samples]
    return [BUILD / "tools/onnxc", commands.save(model), *flags]


def test_a_terminal_gets_a_bar_and_a_log_a_few_lines(commands, folder):
    lines = calibrate(commands, MODEL, folder).stderr.splitlines()
    assert len(lines) == 3
    assert all(line.endswith("on 3 samples") for line in lines)

    screen, terminal = pty.openpty()
    subprocess.run(command_line(commands, MODEL, folder), stderr=terminal, stdout=subprocess.PIPE, check=True)
    os.close(terminal)
    with os.fdopen(screen, "rb") as shown:
        assert b"\rmeasuring ranges [########                ] 1/3" in shown.read1()


def test_memory_does_not_grow_with_the_samples(commands):
    model = with_weights("g (float[n, 16] x) => (float[n, 16] y) { y = MatMul (x, w) }", {"w": noise(16, 16)})
    folder = commands.save_samples([noise(8192, 16)])  # Half a MiB.

    def peak_kib(count):
        (folder / "list.txt").write_text("00000.npy\n" * count)
        # A child's peak starts from its parent's, so `time` stands between. ASan holds freed memory back.
        command = ["env", "ASAN_OPTIONS=quarantine_size_mb=0", "time", "-f", "%M"]
        command += command_line(commands, model, folder / "list.txt")
        return int(subprocess.run(command, capture_output=True, check=True).stderr.split()[-1])

    assert peak_kib(60) - peak_kib(2) < 8 * 1024
