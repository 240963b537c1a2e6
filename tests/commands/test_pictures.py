"""A picture becomes the array that Pillow makes of it."""

import io
import struct
import zlib

import numpy as np
import pytest
from PIL import Image

from commands.calibration import with_weights
from commands.models import echo, parse
from commands.pictures import ARGB, bmp, encoded, png, without_segments
from harness.models import noise

SCENE = Image.fromarray(np.random.default_rng(3).integers(0, 256, (6, 8, 3), np.uint8)).resize((47, 30))
DEEP = np.random.default_rng(4).integers(0, 65536, (30, 47), np.uint16)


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
        *(("PNG", mode) for mode in ("RGB", "L", "P", "1")),
        *(("BMP", mode) for mode in ("RGB", "RGBA", "P", "L", "1")),
        ("WEBP", "RGB"),
        *(("PPM", mode) for mode in ("RGB", "L")),
    ],
)
def test_lossless_formats(commands, kind, mode):
    picture = SCENE.convert(mode)
    assert distance(commands, encoded(picture, kind, lossless=True), planes(picture)) < EXACT


def as_pillow_reads(content):
    picture = Image.open(io.BytesIO(content)).convert("RGBA")
    return planes(Image.alpha_composite(Image.new("RGBA", picture.size, "white"), picture))


def with_alpha(mode):
    picture = SCENE.convert(mode)
    picture.putalpha(Image.linear_gradient("L").resize(SCENE.size))
    return picture


TRANSPARENT = {
    "png": encoded(with_alpha("RGB"), "PNG"),
    "grey png": encoded(with_alpha("L"), "PNG"),
    "palette": encoded(SCENE.quantize(8), "PNG", transparency=bytes([0, 100, 255, 30])),
    "one colour": encoded(SCENE, "PNG", transparency=SCENE.getpixel((0, 0))),
    "one grey": encoded(SCENE.convert("L"), "PNG", transparency=SCENE.convert("L").getpixel((0, 0))),
    "webp": encoded(with_alpha("RGB"), "WEBP", lossless=True),
    "lossy webp": encoded(with_alpha("RGB"), "WEBP"),
    "bmp": bmp(with_alpha("RGB").tobytes("raw", "BGRA"), 47, -30, 32, masks=ARGB, header=124),
}


@pytest.mark.parametrize("name", TRANSPARENT)
def test_transparent_pixels_lie_on_white(commands, name):
    expected = as_pillow_reads(TRANSPARENT[name])
    assert np.abs(expected - planes(Image.open(io.BytesIO(TRANSPARENT[name])).convert("RGBA"))).max() > 0.05
    assert distance(commands, TRANSPARENT[name], expected) < ONE_LEVEL


def test_an_interlaced_png(commands):
    pixels = np.asarray(SCENE)
    passes = [
        (0, 8, 0, 8),
        (0, 8, 4, 8),
        (4, 8, 0, 4),
        (0, 4, 2, 4),
        (2, 4, 0, 2),
        (0, 2, 1, 2),
        (1, 2, 0, 1),
    ]
    rows = b"".join(b"\0" + row.tobytes() for y, dy, x, dx in passes for row in pixels[y::dy, x::dx])
    assert distance(commands, png(47, 30, zlib.compress(rows), interlaced=True), planes(SCENE)) < EXACT


NOISE = np.random.default_rng(5).bytes(4 * 8 * 3)
BITMAPS = {
    "from the top": bmp(NOISE[:72], 7, -3, 24),
    "4 bits": bmp(NOISE[:12], 7, 3, 4, palette=NOISE[:64]),
    "555": bmp(NOISE[:48], 7, 3, 16),
    "565": bmp(NOISE[:48], 7, 3, 16, masks=(0xF800, 0x7E0, 0x1F)),
    "masks": bmp(NOISE, 8, 3, 32, masks=(0xFF000000, 0xFF0000, 0xFF00, 0), header=108),
    "os2": bmp(NOISE[:24], 7, 3, 8, palette=NOISE * 8, header=12),
}


@pytest.mark.parametrize("name", BITMAPS)
def test_each_kind_of_bmp(commands, name):
    assert distance(commands, BITMAPS[name], as_pillow_reads(BITMAPS[name])) < ONE_LEVEL


def test_a_bmp_whose_alpha_was_never_set_is_opaque(commands):
    content = bmp(SCENE.tobytes("raw", "BGRX"), 47, -30, 32, masks=ARGB, header=108)
    assert distance(commands, content, planes(SCENE)) < EXACT


JPEG = encoded(SCENE, "JPEG", subsampling="4:2:2")
SCAN = JPEG.index(b"\xff\xda")
UNUSUAL_JPEGS = {
    "mjpeg": without_segments(JPEG, 0xC4, 0xE0),
    "padded frame": without_segments(JPEG, 0xC4)[:-2] + bytes(100) + JPEG[-2:] + bytes(50),
    "no end marker": JPEG[:-2],
    "two frames": JPEG + encoded(SCENE.rotate(180), "JPEG"),
    "gap in the header": JPEG[:SCAN] + b"stray bytes" + JPEG[SCAN:],
    "zeros in the scan's header": JPEG[: SCAN + 11] + bytes(3) + JPEG[SCAN + 14 :],
}


@pytest.mark.parametrize("name", UNUSUAL_JPEGS)
def test_jpeg_as_cameras_write_it(commands, name):
    assert distance(commands, UNUSUAL_JPEGS[name], as_pillow_reads(JPEG)) < ONE_LEVEL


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


def test_a_ppm_whose_header_has_the_line_ends_of_windows(commands):
    assert distance(commands, b"P6\r\n47 30\r\n255\r\n" + SCENE.tobytes(), planes(SCENE)) < EXACT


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


@pytest.mark.parametrize("kind", ["PNG", "JPEG", "WEBP", "BMP", "PPM"])
def test_half_a_picture_is_refused(commands, kind):
    content = encoded(SCENE, kind)
    assert "cut short" in refusal_of(commands, content[: -len(content) // 4])


@pytest.mark.parametrize("content", [b"", b"<html>404</html>", encoded(SCENE, "GIF")], ids=len)
def test_what_is_no_picture_is_refused(commands, content):
    assert "no PNG, JPEG, WebP, BMP or PPM" in refusal_of(commands, content)


def overwritten(content, at, count=1):
    return content[:at] + bytes(byte ^ 0x11 for byte in content[at : at + count]) + content[at + count :]


STORED_ROWS = zlib.compress(b"".join(b"\0" + row.tobytes() for row in np.asarray(SCENE)), level=0)
PROGRESSIVE = encoded(SCENE, "JPEG", progressive=True)
LAST_SCAN = PROGRESSIVE.rindex(b"\xff\xda")
DAMAGED = {
    "png pixels": (overwritten(png(47, 30, STORED_ROWS), 2000, 8), "damaged"),
    "png pixels under a new crc": (png(47, 30, overwritten(STORED_ROWS, 2000)), "damaged"),
    "png alpha": (overwritten(TRANSPARENT["palette"], TRANSPARENT["palette"].index(b"tRNS") + 4), "damaged"),
    "png with too few rows": (png(47, 31, STORED_ROWS), "damaged"),
    "jpeg with no scan": (JPEG[:SCAN] + JPEG[-2:], "damaged"),
    "jpeg with an empty scan": (JPEG[: SCAN + 14] + JPEG[-2:], "damaged"),
    "jpeg with a hole": (JPEG[: SCAN + 50] + JPEG[-50:], "damaged"),
    "jpeg with too much": (JPEG[:-2] + JPEG[SCAN + 14 :], "damaged"),
    "jpeg that lacks its last scan": (PROGRESSIVE[:LAST_SCAN], "cut short"),
    "bmp with a short palette": (bmp(bytes([0, 1, 2, 0]), 4, 1, 8, palette=bytes(8)), "no colour 2"),
    "packed bmp": (BITMAPS["4 bits"][:30] + b"\2" + BITMAPS["4 bits"][31:], "compressed BMP"),
    "pgm": (b"P2 2 1 100 50 101", "level of 101"),
    "animation": (encoded(SCENE, "WEBP", save_all=True, append_images=[SCENE.rotate(180)]), "animation"),
}


@pytest.mark.parametrize("name", DAMAGED)
def test_no_pixel_is_made_up(commands, name):
    content, words = DAMAGED[name]
    assert words in refusal_of(commands, content)


def test_a_huge_picture_is_refused_from_its_header(commands):
    frame = JPEG.index(b"\xff\xc0")
    for content in (
        png(12_000, 12_000, b""),
        JPEG[: frame + 5] + struct.pack(">HH", 12_000, 12_000) + JPEG[frame + 9 :],
        bmp(b"", 12_000, -12_000, 24),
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
