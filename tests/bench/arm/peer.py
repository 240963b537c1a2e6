"""Builds the AArch64 program that runs a model through onnxruntime."""

import shutil
import sys
import tempfile
import zipfile
from importlib.metadata import version
from pathlib import Path

from bench import catalog
from harness.commands import call

VERSION = version("onnxruntime")
FOLDER = catalog.CACHE / f"onnxruntime-{VERSION}-aarch64"
HEADER = "onnxruntime_cxx_api.h"
# The wheel has no headers. Those of any release up to its own serve, for any processor.
HEADER_PACKAGE = "onnxruntime-cpp=1.24.2=*cpu"


def fetch_library(scratch: Path) -> Path:
    options = [
        "--no-deps",
        "--only-binary=:all:",
        "--platform=manylinux_2_28_aarch64",
        "--dest",
        str(scratch),
    ]
    call(sys.executable, "-m", "pip", "download", *options, f"onnxruntime=={VERSION}")
    library = FOLDER / "libonnxruntime.so.1"
    with zipfile.ZipFile(next(scratch.glob("*.whl"))) as wheel:
        library.write_bytes(wheel.read(f"onnxruntime/capi/libonnxruntime.so.{VERSION}"))
    return library


def fetch_headers(scratch: Path) -> Path:
    prefix = scratch / "headers"
    call(
        "micromamba", "create", "--yes", "--no-deps", "--prefix", prefix, "-c", "conda-forge", HEADER_PACKAGE
    )
    return next(prefix.rglob(HEADER)).parent


def build_peer(headers: Path | None) -> Path | None:
    """The program, or None if there are no headers and no micromamba to fetch them."""
    program = FOLDER / "run_peer"
    source = Path(__file__).with_name("run_peer.cc")
    if program.exists() and (FOLDER / source.name).read_bytes() == source.read_bytes():
        return program
    if headers is None and shutil.which("micromamba") is None:
        return None
    FOLDER.mkdir(parents=True, exist_ok=True)
    program.unlink(missing_ok=True)
    with tempfile.TemporaryDirectory() as folder:
        include = headers or fetch_headers(Path(folder))
        flags = ["-std=c++20", "-O1", "-Wall", "-Werror", f"-isystem{include}", f"-Wl,-rpath,{FOLDER}"]
        copy = shutil.copy(source, FOLDER)
        call("aarch64-linux-gnu-g++", *flags, copy, fetch_library(Path(folder)), "-o", program)
    return program
