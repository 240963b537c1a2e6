"""A picture becomes the array that Pillow makes of it."""

import io
import struct

import numpy as np
import pytest
from PIL import Image

from commands.calibration import with_weights
from commands.models import echo, parse
from harness.models import noise

SCENE = Image.fromarray(np.random.default_rng(3).integers(0, 256, (6, 8, 3), np.uint8)).resize((47, 30))
DEEP = np.random.default_rng(4).integers(0, 65536, (30, 47), np.uint16)


def encoded(picture, kind, **settings):
    file = io.BytesIO()
    picture.save(file, kind, **settings)
    return file.getvalue()


def planes(picture, mode="RGB"):
    return np.atleast_3d(np.asarray(picture.convert(mode))).transpose(2, 0, 1)[None] / 255


def distance(commands, content, expected, *flags, declared=None, dtype=np.float32):
    """The largest difference between `expected` and the input that such a plan makes of a file."""
    file = commands.scratch / "a picture.PNG"  # The content decides how it is read.
    file.write_bytes(content)
    plan = commands.compile(echo(declared or expected.shape, dtype), *flags)
    (found,) = commands.run(plan, [], "-i", file)
    assert found.shape == expected.shape
    return np.abs(found.astype(float) - expected).max()


DYNAMIC = ["n", 3, "h", "w"]
EXACT = 1e-4
ONE_LEVEL = 1.1 / 255  # Pillow rounds to a byte after each axis that it resizes.


@pytest.mark.parametrize(
    ("kind", "mode"),
    [
        *(("PNG", mode) for mode in ("RGB", "RGBA", "L", "LA", "P", "1")),
        *(("BMP", mode) for mode in ("RGB", "P", "L")),
        *(("PPM", mode) for mode in ("RGB", "L")),
    ],
)
def test_lossless_formats(commands, kind, mode):
    picture = SCENE.convert(mode)
    if mode.endswith("A"):
        picture.putalpha(100)
    assert distance(commands, encoded(picture, kind), planes(picture)) < EXACT


@pytest.mark.parametrize(
    ("mode", "progressive"), [("RGB", False), ("RGB", True), ("L", False), ("CMYK", False)]
)
def test_jpeg(commands, mode, progressive):
    content = encoded(SCENE.convert(mode), "JPEG", progressive=progressive, subsampling=0)
    # The standard lets decoders differ by a level in each of the three components.
    assert distance(commands, content, planes(Image.open(io.BytesIO(content)))) < 3.1 / 255


@pytest.mark.parametrize("kind", ["PNG", "PPM"])
def test_16_bits_are_kept(commands, kind):
    assert distance(commands, encoded(Image.fromarray(DEEP), kind), DEEP[None, None] / 65535) < EXACT


def test_a_plain_pgm_with_a_comment_and_its_own_white(commands):
    content = b"P2\r\n# from a scanner\r\n2 2\r\n1000\r\n0 250\r\n500 1000\r\n"
    assert distance(commands, content, np.array([[[[0, 0.25], [0.5, 1]]]])) < EXACT


def resized(width, height, box=None):
    return SCENE.resize((width, height), Image.Resampling.BILINEAR).crop(box)


@pytest.mark.parametrize(
    ("flags", "declared", "expected"),
    [
        ("", None, resized(9, 11)),
        ("", None, resized(80, 64)),
        ("", DYNAMIC, SCENE),
        ("--resize 10x20", DYNAMIC, resized(20, 10)),
        ("--resize 16", DYNAMIC, resized(25, 16)),
        ("--resize 16", None, resized(25, 16, (6, 2, 18, 14))),
        ("--resize 16 --crop 12", DYNAMIC, resized(25, 16, (6, 2, 18, 14))),
        ("--crop 10X21", None, SCENE.crop((13, 10, 34, 20))),
    ],
)
def test_resizing_and_cropping(commands, flags, declared, expected):
    found = distance(commands, encoded(SCENE, "PNG"), planes(expected), *flags.split(), declared=declared)
    assert found < ONE_LEVEL


MEAN, DEVIATION = np.reshape([0.4, 0.5, 0.6], (3, 1, 1)), np.reshape([0.2, 0.3, 0.5], (3, 1, 1))


@pytest.mark.parametrize(
    ("flags", "expected", "within"),
    [
        ("--mean 0.4,0.5,0.6 --std 0.2,0.3,0.5", (planes(SCENE) - MEAN) / DEVIATION, EXACT),
        ("--bgr --mean 0.4,0.5,0.6", planes(SCENE)[:, ::-1] - MEAN, EXACT),
        ("--mean 128", 255 * planes(SCENE) - 128, EXACT),
        ("--mean 102,127.5,153 --std 51,76.5,127.5", (planes(SCENE) - MEAN) / DEVIATION, EXACT),
        ("--mean 128/255 --std 1/255", 255 * planes(SCENE) - 128, EXACT),
        ("", planes(SCENE).transpose(0, 2, 3, 1), EXACT),
        ("", planes(SCENE)[0], EXACT),
        ("", planes(SCENE).repeat(2, axis=0), EXACT),
        ("", planes(SCENE, "L"), ONE_LEVEL / 2),
    ],
)
def test_normalization_and_layouts(commands, flags, expected, within):
    assert distance(commands, encoded(SCENE, "PNG"), expected, *flags.split()) < within


def test_a_u8_input_gets_the_pixels(commands):
    assert distance(commands, encoded(SCENE, "PNG"), np.asarray(SCENE)[None], dtype=np.uint8) < EXACT


def test_calibration_reads_a_picture_as_a_run_does(commands, tmp_path):
    SCENE.save(tmp_path / "scene.png")
    model = with_weights(
        "g (float[1, 3, 8, 8] x) => (float[1, 2, 8, 8] y) { y = Conv (x, w) }", {"w": noise(2, 3, 1, 1)}
    )
    recipe = ("--resize", 9, "--bgr", "--mean", "0.4,0.5,0.6", "--std", 0.25)
    commands.onnxrun(
        commands.compile(echo([1, 3, 8, 8]), *recipe),
        "-i",
        tmp_path / "scene.png",
        "-o",
        tmp_path / "scene.npy",
    )
    plans = (
        commands.compile(model, *recipe, "--type", "qasymm8", "--calibrate", tmp_path / name)
        for name in ("scene.png", "scene.npy")
    )
    assert len({plan.read_bytes() for plan in plans}) == 1


def refusal_of(commands, content, declared="float[1, 3, 8, 8]", flags=""):
    """From onnxc if no picture could fit, and otherwise from onnxrun."""
    file, plan = commands.scratch / "odd.png", commands.scratch / "model.plan"
    file.write_bytes(content)
    model = commands.save(parse(f"g ({declared} x) => ({declared} y) {{ y = Add (x, x) }}"))
    finished = commands.onnxc(model, "-o", plan, *flags.split(), status=None)
    if finished.returncode == 0:
        finished = commands.onnxrun(plan, "-i", file, status=1)
    assert finished.returncode == 1
    assert "odd.png" in finished.stderr or (flags and "input 'x'" in finished.stderr)
    return finished.stderr


@pytest.mark.parametrize("kind", ["PNG", "JPEG", "BMP", "PPM"])
def test_half_a_picture_is_refused(commands, kind):
    content = encoded(SCENE, kind)
    assert "cut short" in refusal_of(commands, content[: -len(content) // 4])


@pytest.mark.parametrize("content", [b"", b"<html>404</html>", encoded(SCENE, "GIF")], ids=len)
def test_what_is_no_picture_is_refused(commands, content):
    assert "no PNG, JPEG, BMP or PPM" in refusal_of(commands, content)


def test_a_huge_picture_is_refused_from_its_header(commands):
    png = encoded(SCENE, "PNG")
    for content in (
        png[:16] + struct.pack(">II", 12_000, 12_000) + png[24:],
        b"P6 4000000000 4000000000 255 ",
    ):
        assert "limit of 120000000 pixels" in refusal_of(commands, content)


@pytest.mark.parametrize(
    ("declared", "flags", "words"),
    [
        ("float[1, 4, 8, 8]", "", "1 or 3 channels, not f32[1, 4, 8, 8]"),
        ("int64[1, 3, 8, 8]", "", "only floats or u8"),
        ("uint8[1, 3, 8, 8]", "--std 0.5", "takes pixels as they are"),
        ("float[1, 1, 8, 8]", "--mean 0.1,0.2,0.3", "take one number"),
        ("float[1, 3, 8, 8]", "--crop 9", "a crop of 9x9 does not fit"),
        ("float[1, 3, 8, 8]", "--resize 4", "8x8 cannot be cut"),
        ("float[1, 3, h, w]", "--crop 40", "40x40 cannot be cut from a picture of 30x47"),
        ("float[1, 3, h, w]", "--resize 60000", "limit"),
    ],
)
def test_a_recipe_that_does_not_fit_is_explained(commands, declared, flags, words):
    assert words in refusal_of(commands, encoded(SCENE, "PNG"), declared, flags)
