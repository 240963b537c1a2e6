"""Raw bytes and numbers on the command line take their input's type and shape."""

import numpy as np
import pytest

from commands.models import echo


def given(commands, shape, dtype, *flags):
    return commands.run(commands.compile(echo(shape, dtype)), [], *flags)[0]


@pytest.mark.parametrize(
    ("words", "shape", "expected"),
    [
        ("x=16000", [], np.int64(16000)),
        ("-7", ["n"], np.int32([-7])),
        ("x=9007199254740993", [1], np.int64([2**53 + 1])),
        ("x=18446744073709551615", [], np.uint64(2**64 - 1)),
        ("x=1e3", None, np.int16(1000)),
        ("x=0.5", [2, 2], np.full((2, 2), 0.5, np.float16)),
        ("x=[[1, 2], [+3, -inf]]", [2, 2], np.float32([[1, 2], [3, -np.inf]])),
        ("x=101,7592,102", ["batch", "tokens"], np.int64([[101, 7592, 102]])),
        ("x=True,false,1", [3], np.array([True, False, True])),
    ],
)
def test_numbers(commands, words, shape, expected):
    np.testing.assert_array_equal(given(commands, shape, expected.dtype, "-i", words), expected, strict=True)


@pytest.mark.parametrize(
    ("words", "dtype", "cause"),
    [
        ("1.5", np.int64, "cannot hold 1.5"),
        ("256", np.uint8, "cannot hold 256"),
        ("-1", np.uint64, "cannot hold -1"),
        ("2", np.bool_, "cannot hold 2"),
        ("1e9", np.float16, "cannot hold 1e9"),
        ("1,2,3", np.float32, "3 numbers do not fill f32[2]"),
    ],
)
def test_numbers_that_do_not_fit_are_refused(commands, words, dtype, cause):
    message = commands.onnxrun(commands.compile(echo([2], dtype)), "-i", f"x={words}", status=1).stderr
    assert cause in message
    assert "input 'x'" in message


def test_a_file_named_like_a_number_is_a_file(commands, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "1").write_bytes(np.float32(5).tobytes())
    assert given(commands, [], np.float32, "-i", "1") == 5


@pytest.mark.parametrize(
    ("declared", "flags", "shape"),
    [
        ([2, 3, 4], [], (2, 3, 4)),
        (["n", 3, 4], [], (2, 3, 4)),
        (["batch", "n"], [], (1, 24)),
        ([1, "h", "w"], ["--shape", "x=1x6x4"], (1, 6, 4)),
    ],
)
def test_raw_bytes(commands, tmp_path, declared, flags, shape):
    numbers = np.arange(24, dtype=np.float32).reshape(shape)
    numbers.tofile(tmp_path / "data.bin")
    found = given(commands, declared, np.float32, "-i", tmp_path / "data.bin", *flags)
    np.testing.assert_array_equal(found, numbers, strict=True)


@pytest.mark.parametrize("name", ["frame", "frame.rgb", "frame.raw"])
def test_raw_bytes_may_start_like_a_picture(commands, tmp_path, name):
    (tmp_path / name).write_bytes(b"BMxxxx")
    assert given(commands, [2, 3], np.uint8, "-i", tmp_path / name).tobytes() == b"BMxxxx"


@pytest.mark.parametrize(
    ("name", "declared", "words"),
    [
        ("data.bin", [2, 3], "f32[2, 3] takes 24 bytes, not 40"),
        ("data.bin", ["n", 3], "a multiple of 12 bytes, not 40"),
        ("data.bin", [1, "h", "w"], "--shape"),
        ("photo.webp", ["n"], "an input is a .npy, PNG"),
        ("numbers.txt", ["n"], "an input is a .npy, PNG"),
    ],
)
def test_raw_bytes_that_do_not_fit_are_refused(commands, tmp_path, name, declared, words):
    (tmp_path / name).write_bytes(bytes(40))
    assert words in commands.onnxrun(commands.compile(echo(declared)), "-i", tmp_path / name, status=1).stderr
