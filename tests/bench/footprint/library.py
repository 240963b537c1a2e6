"""The size of the stripped AArch64 library."""

from pathlib import Path

from harness.commands import ROOT, call

FOLDER = ROOT / "build-size"


def stripped_bytes(scratch: Path, plan: Path | None) -> int:
    """Builds the runtime for that plan alone, or whole."""
    options = ["-Dcompiler=false", "-Dcommands=false", f"-Dplans={plan or ''}"]
    fresh = ["--reconfigure"] if FOLDER.exists() else ["--cross-file", str(ROOT / "cross/aarch64.ini")]
    call("meson", "setup", *fresh, *options, FOLDER, ROOT)
    call("meson", "compile", "-C", FOLDER, "onnxplan:shared_library")
    stripped = scratch / "stripped.so"
    call("aarch64-linux-gnu-strip", "-o", stripped, next(FOLDER.rglob("libonnxplan.so")))
    return stripped.stat().st_size
