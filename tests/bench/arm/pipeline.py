"""Turns counts of basic blocks into cycles, with llvm-mca's model of a pipeline."""

import re
import subprocess
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice, starmap

from bench.arm.cores import Core
from bench.arm.counting import Block

MODELLED_SHARE = 0.995  # Of the instructions. Colder blocks count one cycle for each.
ITERATIONS = 100


@dataclass(frozen=True)
class BlockCost:
    function: str
    assembly: list[str]
    executions: int
    cycles_each: float

    @property
    def cycles(self) -> float:
        return self.executions * self.cycles_each


@dataclass(frozen=True)
class Estimate:
    instructions: int
    cycles: float
    hot_blocks: list[BlockCost]  # The costliest first.


def pipe(command: Sequence[str], text: str) -> str:
    return subprocess.run(command, input=text, capture_output=True, text=True, check=True).stdout


def disassemble(blocks: Sequence[Block]) -> list[list[str]]:
    code = " ".join(hex(byte) for block in blocks for byte in block.code)
    text = pipe(["llvm-mc-19", "--disassemble", "-triple=aarch64", "-mattr=+all"], code)
    lines = [line.strip() for line in text.splitlines() if line.strip() not in ("", ".text")]
    if len(lines) != sum(block.instructions for block in blocks):
        raise ValueError("llvm-mc does not know every instruction that ran")
    unread = iter(lines)
    return [list(islice(unread, block.instructions)) for block in blocks]


def loop_cycles(listings: Sequence[Sequence[str]], core: Core) -> list[float]:
    """Every block is taken as a loop, so that one cut by a branch still pays for its chains."""

    def region(number: int, assembly: Sequence[str]) -> str:
        # llvm-mca would charge a call a hundred cycles.
        body = [line for line in assembly if not re.match(r"bl|ret|svc", line)] or ["nop"]
        return "\n".join([f"# LLVM-MCA-BEGIN {number}", *body, "# LLVM-MCA-END", ""])

    model = ["llvm-mca-19", "-mtriple=aarch64", f"-mcpu={core.pipeline}", f"-iterations={ITERATIONS}"]
    options = ["-skip-unsupported-instructions=any", "-all-views=false", "-summary-view"]
    text = pipe([*model, *options], "".join(starmap(region, enumerate(listings))))
    totals = re.findall(r"Code Region - (\d+).*?Total Cycles:\s+(\d+)", text, re.DOTALL)
    cycles = {int(number): int(total) / ITERATIONS for number, total in totals}
    # It leaves out a block of which it knows no instruction.
    return [cycles.get(number, len(assembly)) for number, assembly in enumerate(listings)]


def estimate(counts: Counter[Block], core: Core) -> Estimate:
    weights = Counter({block: executions * block.instructions for block, executions in counts.items()})
    instructions = cold = weights.total()
    hot = []
    for block, weight in weights.most_common():
        if cold <= instructions * (1 - MODELLED_SHARE):
            break
        hot.append(block)
        cold -= weight
    listings = disassemble(hot)
    costs = [
        BlockCost(block.function, assembly, counts[block], cycles)
        for block, assembly, cycles in zip(hot, listings, loop_cycles(listings, core), strict=True)
    ]
    costs.sort(key=lambda cost: -cost.cycles)
    return Estimate(instructions, sum(cost.cycles for cost in costs) + cold, costs)
