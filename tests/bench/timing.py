"""Times onnxplan and its peers on one case, turn by turn."""

import argparse
import json
import multiprocessing
import statistics
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, field
from functools import cache, partial
from pathlib import Path

from bench.catalog import DEEP_TOLERANCE
from bench.peers import Peer
from harness.cases import Case
from harness.commands import Commands
from harness.compare import Array, assert_all_close

OURS = "onnxplan"
FEWEST_RUNS, MOST_RUNS = 5, 5000
WARM_UP_RUNS = 3


@dataclass(frozen=True)
class Turn:
    median_ms: float
    outputs: list[Array]


@dataclass
class Result:
    """One runner's medians, turn by turn, or why it has none."""

    turns_ms: list[float] = field(default_factory=list)
    failure: str = ""

    @property
    def median_ms(self) -> float:
        return statistics.median(self.turns_ms)


@dataclass(frozen=True)
class Row:
    model: str
    threads: int
    results: dict[str, Result]

    def speedup(self, peer: str) -> float | None:
        """The peer's time over ours: above 1, onnxplan is faster."""
        ours, theirs = self.results[OURS], self.results[peer]
        return None if ours.failure or theirs.failure else theirs.median_ms / ours.median_ms


def positive(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text} is not 1 or more")
    return int(text)


def time_peer(peer: Peer, model: Path, inputs: Sequence[Array], threads: int, runs: int) -> Turn:
    loaded = peer.load(model, inputs, threads)
    times = []
    for _ in range(WARM_UP_RUNS + runs):
        start = time.perf_counter()
        loaded.run()
        times.append(time.perf_counter() - start)
    return Turn(1000 * statistics.median(times[WARM_UP_RUNS:]), loaded.outputs())


def peer_turn(peer: Peer, model: Path, inputs: Sequence[Array], threads: int, runs: int) -> Turn:
    """Uses a process of its own, which has ended, spinning threads and all, before the next turn starts."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        return process.submit(time_peer, peer, model, inputs, threads, runs).result()


def our_turns(
    commands: Commands, model: Path, inputs: Sequence[Array], threads: int
) -> Callable[[int], Turn]:
    plan = cache(partial(commands.compile, model))
    flags = commands.input_flags(inputs)

    def turn(runs: int) -> Turn:
        report = commands.onnxrun(plan(), *flags, "--threads", threads, "--runs", runs, "--bench", "--json")
        return Turn(
            json.loads(report.stdout)["median_ms"], commands.run(plan(), inputs, "--threads", threads)
        )

    return turn


def measure(
    commands: Commands, case: Case, peers: Sequence[Peer], threads: int, rounds: int, turn_ms: float
) -> Row:
    """Runners alternate, so that a drift in the machine's speed reaches all. Wrong answers get no time."""
    data = next(case.data_sets())
    runners = {OURS: our_turns(commands, case.model, data.inputs, threads)}
    runners |= {peer.name: partial(peer_turn, peer, case.model, data.inputs, threads) for peer in peers}
    results = {name: Result() for name in runners}

    def take_turns(runs: int) -> dict[str, float]:
        medians = {}
        for name, runner in list(runners.items()):
            try:
                turn = runner(runs)
                assert_all_close(turn.outputs, data.outputs, max(case.tolerance, DEEP_TOLERANCE))
                medians[name] = turn.median_ms
            except Exception as error:  # Each peer has error types of its own.
                results[name].failure = " ".join(str(error).split()) or type(error).__name__
                del runners[name]
        return medians

    slowest_ms = max(take_turns(FEWEST_RUNS).values(), default=turn_ms)
    runs = max(FEWEST_RUNS, int(turn_ms / max(slowest_ms, turn_ms / MOST_RUNS)))
    for _ in range(rounds):
        for name, median_ms in take_turns(runs).items():
            results[name].turns_ms.append(median_ms)
    return Row(case.name, threads, results)
