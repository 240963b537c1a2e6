"""How each port's onnxrun is started."""

from harness.commands import ROOT, Argument

RUNNERS: dict[str, tuple[Argument, ...]] = {
    "armv7": (
        "qemu-arm",
        "-L",
        "/usr/arm-linux-gnueabihf",
        "-cpu",
        "cortex-a7",
        ROOT / "build-armv7/tools/onnxrun",
    ),
    "windows": ("wine", ROOT / "build-windows/tools/onnxrun.exe"),
    "clang": (ROOT / "build-clang/tools/onnxrun",),
    "musl": (ROOT / "build-musl/tools/onnxrun",),
    "musl-aarch64": ("qemu-aarch64", "-cpu", "max", ROOT / "build-musl-aarch64/tools/onnxrun"),
}
