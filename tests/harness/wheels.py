"""The wheels, built once in a run of the tests."""

import fcntl
import os
import uuid
from pathlib import Path

from harness.commands import ROOT, Argument, call
from harness.node_tests import CACHE

EXPORTS_PYTHON = ROOT / "tests/bench/exports/python"
FOLDER = CACHE / "wheels"
RUN = os.environ.get("PYTEST_XDIST_TESTRUNUID", uuid.uuid4().hex)


def call_once(name: str, *command: Argument) -> None:
    """Parallel workers share the compilers and the wheels, so the first one does it and the others wait."""
    FOLDER.mkdir(parents=True, exist_ok=True)
    last_run = FOLDER / f"{name}.run"
    with (FOLDER / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not last_run.exists() or last_run.read_text() != RUN:
            call(*command)
            last_run.write_text(RUN)


def wheel_folder(processor: str) -> Path:
    folder = FOLDER / f"{processor}-made"
    call_once(processor, ROOT / "packaging/make-wheels", folder, processor)
    return folder


def package_for_exports() -> Path:
    """A folder with the package, for the Python that has PyTorch."""
    folder = FOLDER / "installed"
    source = ("--no-index", "--no-deps", "--find-links", wheel_folder("x86_64"))
    install = ("-m", "pip", "install", "--upgrade", "--target", folder)
    call_once("installed", EXPORTS_PYTHON, *install, *source, "onnxplan")
    return folder
