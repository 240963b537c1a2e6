"""The size of the stripped AArch64 library."""

from pathlib import Path

from harness.commands import ROOT, call

FOLDER = ROOT / "build-size"


def build_runtime(plan: Path | None) -> Path:
    """Builds it for that plan alone, or whole, and returns the build's folder."""
    options = ["-Dcompiler=false", "-Dcommands=false", f"-Dplans={plan or ''}"]
    fresh = ["--reconfigure"] if FOLDER.exists() else ["--cross-file", str(ROOT / "cross/aarch64.ini")]
    call("meson", "setup", *fresh, *options, FOLDER, ROOT)
    call("meson", "compile", "-C", FOLDER, "onnxplan:shared_library")
    return FOLDER


def stripped_bytes(build: Path, scratch: Path) -> int:
    stripped = scratch / "stripped.so"
    call("aarch64-linux-gnu-strip", "-o", stripped, build / "packaging/libonnxplan.so")
    return stripped.stat().st_size
