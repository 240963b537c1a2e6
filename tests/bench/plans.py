"""Times each image model's fp32 plan and its three kinds of 8-bit plan, in alternation.

A synthetic plan should come within 10% of a real one whose weights have a zero point, and no 8-bit plan
should be slower than fp32. The exit status is 1 if one misses. Run it on an idle machine.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from collections.abc import Mapping
from pathlib import Path

from bench import catalog, report
from bench.timing import FEWEST_RUNS, positive
from harness.cases import Case
from harness.commands import ROOT, Commands

KINDS = ("fp32", "synthetic", "zero point", "calibrated")
WIDEST_GAP = 0.1


def time_plans(commands: Commands, name: str, threads: int, rounds: int, turn_ms: int) -> dict[str, float]:
    """The best of each kind's turns, since a disturbance only ever adds time, and may add more than 10%."""
    case = Case(catalog.case_folder(name))
    inputs = next(case.data_sets()).inputs
    # Values do not change a plan's time, so one sample calibrates it.
    plans = (
        commands.compile(case.model),
        commands.compile(case.model, "--type", "qasymm8", "--synthetic"),
        commands.compile(Case(catalog.case_folder(name + catalog.ZERO_POINT_SUFFIX)).model),
        commands.compile(case.model, "--type", "qasymm8", "--calibrate", commands.save_samples(inputs)),
    )
    flags = [*commands.input_flags(inputs), "--threads", threads, "--bench", "--json"]

    def turn(plan: Path, runs: int) -> float:
        return float(json.loads(commands.onnxrun(plan, *flags, "--runs", runs).stdout)["median_ms"])

    runs = max(FEWEST_RUNS, int(turn_ms / turn(plans[0], FEWEST_RUNS)))
    turns = [[turn(plan, runs) for plan in plans] for _ in range(rounds)]
    return dict(zip(KINDS, map(min, zip(*turns, strict=True)), strict=True))


def misses(times: Mapping[str, float]) -> list[str]:
    found = [f"{kind} is slower than fp32" for kind in KINDS[1:] if times[kind] > times["fp32"]]
    if abs(times["synthetic"] / times["zero point"] - 1) > WIDEST_GAP:
        found.append(f"synthetic is more than {WIDEST_GAP:.0%} from zero point")
    return found


def main() -> int:
    parser = argparse.ArgumentParser(prog="tests/bench/run plans", description=__doc__)
    add = parser.add_argument
    add("models", nargs="*", metavar="MODEL", help=f"(default: {' '.join(catalog.IMAGE_MODELS)})")
    add("--threads", type=positive, default=1, metavar="N", help="(default: 1)")
    add("--rounds", type=positive, default=15, metavar="N", help="turns for each plan (default: 15)")
    add("--turn-ms", type=positive, default=60, metavar="MS", help="fp32's turn's length (default: 60)")
    args = parser.parse_args()
    names = args.models or catalog.IMAGE_MODELS
    if unknown := [name for name in names if name not in catalog.IMAGE_MODELS]:
        parser.error(f"{', '.join(unknown)}: not one of {', '.join(catalog.IMAGE_MODELS)}")
    needed = [name + suffix for name in names for suffix in ("", catalog.ZERO_POINT_SUFFIX)]
    if missing := [name for name in needed if not catalog.case_folder(name).exists()]:
        subprocess.run([ROOT / "tests/bench/get-models", *missing], stdout=sys.stderr, check=True)

    print(f"cpu: {report.setting([])['cpu']}; threads: {args.threads}", end="\n\n")
    titles = [*(f"{kind}, ms" for kind in KINDS), *(f"synthetic / {kind}" for kind in KINDS[2:])]
    print(report.table_line("model", *titles))
    print(report.table_line("---", *["---:"] * len(titles)))
    missed = []
    for name in names:
        with tempfile.TemporaryDirectory() as scratch:
            times = time_plans(Commands(Path(scratch)), name, args.threads, args.rounds, args.turn_ms)
        figures = [*times.values(), *(times["synthetic"] / times[kind] for kind in KINDS[2:])]
        print(report.table_line(name, *(f"{figure:.2f}" for figure in figures)), flush=True)
        missed += [f"{name}: {miss}" for miss in misses(times)]
    for line in missed:
        print(line, file=sys.stderr)
    return 1 if missed else 0


if __name__ == "__main__":
    sys.exit(main())
