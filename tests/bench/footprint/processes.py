"""Measures whole processes."""

import statistics
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from harness.commands import Argument, call

MEGABYTE = 1e6


@dataclass(frozen=True)
class Cost:
    ms: float
    megabytes: float  # Peak resident memory.


def cost_of(command: Sequence[Argument], reported_ms: Callable[[str], float] | None = None) -> Cost:
    """The time is the process's, or what `reported_ms` reads from its output."""
    start = time.perf_counter()
    # A child of this process would count Python's memory in its peak.
    finished = call("/usr/bin/time", "--format=%M", *command)
    ms = reported_ms(finished.stdout) if reported_ms else 1000 * (time.perf_counter() - start)
    return Cost(ms, int(finished.stderr.splitlines()[-1]) * 1024 / MEGABYTE)


def in_turns(rounds: int, *runners: Callable[[], Cost]) -> list[Cost]:
    """Each runner's medians. A first turn, which fills the page cache, does not count."""
    turns = [[runner() for runner in runners] for _ in range(1 + rounds)][1:]
    return [
        Cost(
            statistics.median(cost.ms for cost in costs), statistics.median(cost.megabytes for cost in costs)
        )
        for costs in zip(*turns, strict=True)
    ]
