"""Real photographs, from scikit-image's sample data."""

import shutil
from pathlib import Path

import skimage.data

from bench.catalog import PHOTOGRAPH_HALVES


def copy_to(folder: Path) -> None:
    for half in PHOTOGRAPH_HALVES:
        for name in half:
            shutil.copyfile(Path(skimage.data.data_dir) / name, folder / name)
