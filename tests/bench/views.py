"""The photographs as models' inputs."""

from collections.abc import Sequence

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from bench import catalog
from harness.compare import Array

IMAGENET_MEAN, IMAGENET_DEVIATION = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)
WORDS = ("Platform", "exit", "OPEN", "24 hours", "Bakery", "no parking", "Room 105", "SALE", "tickets")


def views(names: Sequence[str], side: int) -> list[Array]:
    """Each photograph whole, and its middle half mirrored, as [1, 3, side, side] with white as 1."""
    arrays = []
    for name in names:
        whole = Image.open(catalog.case_folder(catalog.PHOTOGRAPHS) / name).convert("RGB")
        width, height = whole.size
        middle = whole.crop((width // 4, height // 4, 3 * width // 4, 3 * height // 4))
        for view in (whole, middle.transpose(Image.Transpose.FLIP_LEFT_RIGHT)):
            pixels = np.asarray(view.resize((side, side), Image.Resampling.BILINEAR)) / 255
            arrays.append(np.ascontiguousarray(pixels.transpose(2, 0, 1)[None], np.float32))
    return arrays


def imagenet_views(names: Sequence[str], side: int) -> list[Array]:
    mean, deviation = (np.reshape(levels, (3, 1, 1)) for levels in (IMAGENET_MEAN, IMAGENET_DEVIATION))
    return [((view - mean) / deviation).astype(np.float32) for view in views(names, side)]


def captioned_views(names: Sequence[str], side: int) -> list[Array]:
    """The views with four lines of text on each, from -1 to 1."""
    arrays = []
    for view in views(names, side):
        pixels = np.rint(view[0].transpose(1, 2, 0) * 255).astype(np.uint8)
        random, picture = np.random.default_rng(int(pixels.sum())), Image.fromarray(pixels)
        for line in range(4):
            left, top = int(random.integers(side // 3)), line * side // 4 + 10
            font = ImageFont.load_default(int(random.integers(14, 30)))
            ink = "black" if pixels[top : top + 30, left : left + 120].mean() > 128 else "white"
            ImageDraw.Draw(picture).text((left, top), " ".join(random.choice(WORDS, 2)), ink, font)
        arrays.append(
            np.ascontiguousarray(np.asarray(picture).transpose(2, 0, 1)[None] / 127.5 - 1, np.float32)
        )
    return arrays
