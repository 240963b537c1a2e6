"""Counts how often each basic block of an AArch64 program runs in one warm inference, under QEMU."""

import os
import subprocess
import tempfile
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from bench.arm.cores import Core
from harness.commands import Argument, call

INSTRUCTION_BYTES = 4


class Block(NamedTuple):
    code: bytes
    function: str

    @property
    def instructions(self) -> int:
        return len(self.code) // INSTRUCTION_BYTES

    @property
    def ends_in_branch(self) -> bool:
        """Branches share their group of encodings with hints, such as the NOPs that align a loop."""
        last = int.from_bytes(self.code[-INSTRUCTION_BYTES:], "little")
        return last >> 26 & 0b111 == 0b101 and last & 0xFFFFF01F != 0xD503201F


def join_pieces(placed: Counter[tuple[int, Block]]) -> Counter[Block]:
    """QEMU cuts a block that is long or crosses a page. In pieces, its cost would depend on where it lies."""
    at = dict(placed.keys())
    left = placed.copy()
    counts: Counter[Block] = Counter()
    for address, block in sorted(placed):
        executions, whole = left[address, block], block
        while not whole.ends_in_branch and (end := address + len(whole.code)) in at:
            left[end, at[end]] -= executions
            whole = Block(whole.code + at[end].code, block.function)
        counts[whole] += executions
    return +counts


def make_board(root: Path, core: Core) -> None:
    """Lays out the guest's root: its libraries, its /proc/cpuinfo, and the plugin."""
    (root / "lib").symlink_to("/usr/aarch64-linux-gnu/lib")
    (root / "proc").mkdir()
    facts = {
        "implementer": "0x41",
        "architecture": 8,
        "variant": "0x1",
        "part": hex(core.part),
        "revision": 0,
    }
    entry = "".join(f"CPU {name}\t: {value}\n" for name, value in facts.items())
    entries = (f"processor\t: {number}\n{entry}\n" for number in range(os.cpu_count() or 1))
    (root / "proc/cpuinfo").write_text("".join(entries))
    source = Path(__file__).with_name("count_blocks.c")
    call("cc", "-O2", "-Wall", "-Werror", "-shared", "-fPIC", source, "-o", root / "plugin.so")


def count_all(command: Sequence[Argument], core: Core, root: Path) -> Counter[Block]:
    report = root / "blocks"
    plugin = f"{root}/plugin.so,out={report}"
    words = ["qemu-aarch64", "-L", root, "-cpu", core.emulated_cpu, "-plugin", plugin, *command]
    subprocess.run([str(word) for word in words], check=True, stdout=subprocess.DEVNULL)
    placed: Counter[tuple[int, Block]] = Counter()
    for line in report.read_text().splitlines():
        address, executions, code, function = line.split()
        placed[int(address), Block(bytes.fromhex(code), function)] += int(executions)
    return join_pieces(placed)


def count_warm_run(command: Sequence[Argument], core: Core) -> Counter[Block]:
    """The difference between two inferences and one. Their number is added as the command's last word."""
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder)
        make_board(root, core)
        return count_all([*command, 2], core, root) - count_all([*command, 1], core, root)
