from pathlib import Path

import pytest

from gpu.drivers import CL, GLES, Driver
from harness.commands import SANITIZER_OPTIONS


@pytest.fixture(autouse=True)
def _private_caches(private_gpu_caches):
    """Every test here has them."""


@pytest.fixture
def oclgrind(tmp_path, monkeypatch):
    """Makes the simulator the only device, and requires that it finds no fault."""
    (library,) = Path("/usr/lib").glob("oclgrind/liboclgrind-rt-icd.so")
    (tmp_path / "oclgrind.icd").write_text(str(library))
    monkeypatch.setenv("OCL_ICD_VENDORS", str(tmp_path / "oclgrind.icd"))
    monkeypatch.setenv("OCLGRIND_DATA_RACES", "1")
    monkeypatch.setenv("OCLGRIND_CHECK_API", "1")
    monkeypatch.setenv("OCLGRIND_LOG", str(tmp_path / "faults.txt"))
    # Oclgrind deletes its images as if they were buffers.
    monkeypatch.setenv("ASAN_OPTIONS", SANITIZER_OPTIONS["ASAN_OPTIONS"] + ":new_delete_type_mismatch=0")
    yield
    assert (tmp_path / "faults.txt").read_text() == ""


@pytest.fixture(params=["cl", "oclgrind-minimum", "gles", "gles-minimum"])
def driver(request, monkeypatch):
    """The machine's first device of each kind, which in CI are PoCL and llvmpipe. After a dash comes
    `minimum`, or the family whose kernels it is to run."""
    _, _, variant = request.param.partition("-")
    if variant:
        monkeypatch.setenv("ONNXPLAN_GPU_LIMITS" if variant == "minimum" else "ONNXPLAN_GPU_FAMILY", variant)
    if request.param.startswith("oclgrind"):
        request.getfixturevalue("oclgrind")
    return Driver(GLES, is_exact=False) if request.param.startswith("gles") else Driver(CL, is_exact=True)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """PoCL takes a second or more to build a program, so only some graphs meet it in every run."""
    left_to_oclgrind = (
        "signed_layers",
        "long_chain",
        "fused_product",
        "normalizations",
        "gathers",
        "functions",
        "searches",
    )
    for item in items:
        if item.name.endswith(tuple(f"[cl-{graph}]" for graph in left_to_oclgrind)):
            item.add_marker(pytest.mark.slow)
