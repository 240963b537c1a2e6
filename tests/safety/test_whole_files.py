"""Files are written whole or not at all."""

import resource
import signal
import subprocess

import numpy as np
import pytest

from commands.models import SAMPLE
from gpu.drivers import GLES
from harness.commands import BUILD
from harness.compare import assert_all_close
from harness.models import noise, parse_model
from harness.oracle import Oracle
from harness.player import Player

RELU = parse_model("g (float[5000] x) => (y) { y = Relu(x) }")
ROOM = 1000


def with_little_room(command, *arguments, is_killed):
    """A write past the limit fails, as on a full disk, or else its signal kills the process in mid-file."""

    def restrict():
        resource.setrlimit(resource.RLIMIT_FSIZE, (ROOM, ROOM))
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        signal.signal(signal.SIGXFSZ, signal.SIG_DFL if is_killed else signal.SIG_IGN)

    words = [BUILD / "tools" / command, *arguments]
    return subprocess.run(words, capture_output=True, text=True, preexec_fn=restrict, check=False)


@pytest.mark.parametrize("is_killed", [False, True], ids=["full", "killed"])
@pytest.mark.parametrize("old", [None, b"the old file"])
@pytest.mark.parametrize("command", ["onnxc", "onnxrun"])
def test_a_write_that_stops_halfway_leaves_what_was_there(commands, tmp_path, command, old, is_killed):
    folder = tmp_path / "results"
    folder.mkdir()
    source, file = (
        (SAMPLE, folder / "a.plan") if command == "onnxc" else (commands.compile(RELU), folder / "a.npy")
    )
    if old:
        file.write_bytes(old)
    finished = with_little_room(command, source, "-o", file, is_killed=is_killed)
    assert finished.returncode == (-signal.SIGXFSZ if is_killed else 1)
    assert is_killed or (file.name in finished.stderr and "too large" in finished.stderr)
    assert file.read_bytes() == old if old else not file.exists()
    assert is_killed or list(folder.iterdir()) == ([file] if old else [])


def test_a_full_device_is_named(commands):
    assert "No space left" in commands.onnxc(SAMPLE, "-o", "/dev/full", status=1).stderr


@pytest.mark.usefixtures("private_gpu_caches")
def test_a_cache_with_no_room_stays_empty_and_the_run_succeeds(commands, tmp_path):
    plan = commands.compile(RELU)
    commands.onnxrun(plan, *GLES)
    (cached,) = (tmp_path / "cache/onnxplan/programs").iterdir()
    assert cached.stat().st_size > ROOM
    cached.unlink()
    assert with_little_room("onnxrun", plan, *GLES, is_killed=False).returncode == 0
    assert list(cached.parent.iterdir()) == []


def test_compiling_over_a_mapped_plan_does_not_disturb_its_process(commands):
    plan = commands.compile(SAMPLE)
    player = Player(commands, threads=1)
    player.open(plan)
    commands.onnxc(commands.save(RELU), "-o", plan)
    pictures = noise(2, 1, 28, 28)
    assert_all_close(player.run([pictures]), Oracle(SAMPLE).run([pictures]))
    player.open(plan)
    np.testing.assert_array_equal(player.run([noise(5000)])[0], np.maximum(noise(5000), 0))
    player.close()
