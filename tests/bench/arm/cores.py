"""The Arm cores that are modelled."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Core:
    emulated_cpu: str  # One of QEMU's with the same instructions.
    pipeline: str  # llvm-mca's name.
    part: int  # As /proc/cpuinfo gives it. onnxruntime picks its kernels by that.
    has_half: bool = True


CORES = {
    # In order, and without a dot product: Raspberry Pi 3.
    "a53": Core("cortex-a53", "cortex-a53", 0xD03, has_half=False),
    # In order: the little cores of phones.
    "a55": Core("cortex-a76", "cortex-a55", 0xD05),
    # Kin of the Cortex-A76 in Raspberry Pi 5 and RK3588.
    "n1": Core("cortex-a76", "neoverse-n1", 0xD0C),
    # With i8mm.
    "v2": Core("max,sve=off,sme=off,pauth=off", "neoverse-v2", 0xD4F),
}
