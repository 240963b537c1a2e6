"""Raw bytes and numbers on the command line take their input's type and shape."""

import gzip
import io
import pickle

import numpy as np
import pytest
from PIL import Image

from commands.models import echo
from commands.pictures import encoded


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
        ("photo.webp", ["n"], "no PNG, JPEG, WebP"),
        ("photo.HEIC", ["n"], "it is a HEIF or AVIF picture"),
        ("numbers.txt", ["n"], "it is text"),
    ],
)
def test_raw_bytes_that_do_not_fit_are_refused(commands, tmp_path, name, declared, words):
    (tmp_path / name).write_bytes(bytes(40))
    assert words in commands.onnxrun(commands.compile(echo(declared)), "-i", tmp_path / name, status=1).stderr


def npz():
    file = io.BytesIO()
    np.savez(file, np.ones(3))
    return file.getvalue()


DOT = Image.new("RGB", (2, 2), "red")
FOREIGN = {
    "GIF": encoded(DOT, "GIF"),
    "TIFF": encoded(DOT, "TIFF"),
    "AVIF": encoded(DOT, "AVIF"),
    "JPEG 2000": encoded(DOT, "JPEG2000"),
    "PBM": encoded(DOT.convert("1"), "PPM"),
    "PDF": encoded(DOT, "PDF"),
    ".npz": npz(),
    "an archive": gzip.compress(bytes(12)),
    "a pickle": pickle.dumps(np.ones(3)),
    "HTML": b"<!DOCTYPE html><title>404</title>",
    "Git LFS": b"version https://git-lfs.github.com/spec/v1\n",
    "text": b"0.5 0.25\r\n-1e-3 7\r\n",
}


@pytest.mark.parametrize("words", FOREIGN)
def test_a_known_format_is_not_raw_bytes_under_any_name_but_raw(commands, tmp_path, words):
    content = FOREIGN[words].ljust(-(-len(FOREIGN[words]) // 2) * 2)
    plan = commands.compile(echo([len(content) // 2], np.int16))
    for name in ("download", "data.bin"):
        (tmp_path / name).write_bytes(content)
        assert words in commands.onnxrun(plan, "-i", tmp_path / name, status=1).stderr.split("an input")[0]
    (tmp_path / "data.raw").write_bytes(content)
    assert commands.run(plan, [], "-i", tmp_path / "data.raw")[0].tobytes() == content


@pytest.mark.parametrize("kind", ["PNG", "JPEG", "WEBP", "BMP", "PPM"])
def test_a_picture_as_long_as_the_input_is_still_a_picture(commands, tmp_path, kind):
    (tmp_path / "data.bin").write_bytes(encoded(DOT, kind, lossless=True).ljust(3 * 20 * 20, b"\0"))
    found = given(commands, [20, 20, 3], np.uint8, "-i", tmp_path / "data.bin")
    np.testing.assert_allclose(found.astype(int), np.tile([255, 0, 0], (20, 20, 1)), atol=2)
