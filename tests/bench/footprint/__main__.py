"""Measures start-up and memory against onnxruntime's C++ library, and how time and size grow."""

import argparse
import json
import os
import platform
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import onnx

from bench import catalog, report
from bench.footprint.library import build_runtime, stripped_bytes
from bench.footprint.long_graphs import FORMS, long_graph
from bench.footprint.processes import MEGABYTE, Cost, cost_of, in_turns
from bench.peers import onnxruntime_program
from bench.timing import positive
from harness.cases import Case
from harness.commands import BUILD, ROOT, Commands

Table = Iterator[Sequence[object]]  # The titles, and then the rows.

BATCH_MODELS = ("mobilenet_v2", "resnet18", "resnet50", "efficientnet_b0", "squeezenet1_1")
SHORT_GRAPH, LONG_GRAPH = 2_000, 20_000


@dataclass(frozen=True)
class Setting:
    commands: Commands
    rounds: int
    peer_headers: Path | None


def case_of(name: str) -> Case:
    case = Case(catalog.case_folder(name))
    if not case.model.exists():
        subprocess.run([ROOT / "tests/bench/get-models", name], stdout=sys.stderr, check=True)
    return case


def first_result_ms(output: str) -> float:
    timing = json.loads(output)
    return float(timing["load_ms"] + timing["first_ms"])


def run_ms(output: str) -> float:
    return float(json.loads(output)["median_ms"])


def start(setting: Setting) -> Table:
    peer = onnxruntime_program.build(platform.machine(), setting.peer_headers)
    if peer is None:
        sys.exit("onnxruntime's headers are needed: install micromamba, or give --peer-headers")
    yield (
        "model",
        "first result, ms",
        "onnxruntime, ms",
        "sooner",
        "peak, MB",
        "onnxruntime, MB",
        "share",
        "beyond weights and arena, MB",
    )
    for name in (*catalog.BENCHMARK_MODELS, "mobilenet_v2-qdq", "resnet18-qdq", "resnet50-qdq"):
        case = case_of(name)
        inputs = next(case.data_sets()).inputs
        plan = setting.commands.compile(case.model)
        flags = setting.commands.input_flags(inputs)
        ours = [*setting.commands.runner, plan, *flags, "--threads", 1, "--bench", "--json", "--runs", 3]
        theirs = [str(peer), str(case.model), "4", *("x".join(map(str, array.shape)) for array in inputs)]
        we, they = in_turns(
            setting.rounds, partial(cost_of, ours, first_result_ms), partial(cost_of, theirs, float)
        )
        needed = (plan.stat().st_size + setting.commands.info(plan, *flags)["arena_bytes"]) / MEGABYTE
        times = f"{we.ms:.1f}", f"{they.ms:.1f}", f"{they.ms / we.ms:.1f}x"
        sizes = f"{we.megabytes:.0f}", f"{they.megabytes:.0f}", f"{we.megabytes / they.megabytes:.2f}"
        yield name, *times, *sizes, f"{we.megabytes - needed:.1f}"


def compiling(setting: Setting, model: Path) -> Callable[[], Cost]:
    return partial(cost_of, [BUILD / "tools/onnxc", model, "-o", setting.commands.scratch / "compiled.plan"])


def compile_time(setting: Setting) -> Table:
    yield "model", "compile, s", "peak, MB", "times the file's size"
    for name in ("resnet50", "mobilenet_v2", "minilm_128"):
        model = case_of(name).model
        [cost] = in_turns(setting.rounds, compiling(setting, model))
        share = cost.megabytes * MEGABYTE / model.stat().st_size
        yield name, f"{cost.ms / 1000:.2f}", f"{cost.megabytes:.0f}", f"{share:.1f}"


def growth(setting: Setting) -> Table:
    yield "graph", f"{SHORT_GRAPH:,} nodes, ms", f"{LONG_GRAPH:,} nodes, ms", "ratio"
    for form in FORMS:
        models = [setting.commands.save(long_graph(form, count)) for count in (SHORT_GRAPH, LONG_GRAPH)]
        short, long = in_turns(setting.rounds, *(compiling(setting, model) for model in models))
        yield (
            form.__name__.replace("_", " "),
            f"{short.ms:.0f}",
            f"{long.ms:.0f}",
            f"{long.ms / short.ms:.1f}",
        )


def batches(setting: Setting) -> Table:
    def running(plan: Path, batch: int) -> Callable[[], Cost]:
        flags = ["--shape", f"picture={batch}x3x224x224", "--threads", "1", "--runs", str(30 // batch)]
        command = [*setting.commands.runner, plan, *flags, "--bench", "--json"]
        return partial(cost_of, command, run_ms)

    yield "model", "batch 1, ms", "batch 10, ms", "ratio"
    for name in BATCH_MODELS:
        model = onnx.load(case_of(name).model)
        model.graph.input[0].type.tensor_type.shape.dim[0].dim_param = "batch"
        plan = setting.commands.compile(model)
        one, ten = in_turns(setting.rounds, running(plan, 1), running(plan, 10))
        yield name, f"{one.ms:.2f}", f"{ten.ms:.1f}", f"{ten.ms / one.ms:.1f}"


def workers(setting: Setting) -> Table:
    def running(plan: Path, threads: int) -> Callable[[], Cost]:
        cores = ",".join(map(str, sorted(os.sched_getaffinity(0))[:2]))
        flags = ["--threads", str(threads), "--runs", "30", "--bench", "--json"]
        return partial(
            cost_of, ["taskset", "--cpu-list", cores, *setting.commands.runner, plan, *flags], run_ms
        )

    yield "model", "2 threads on 2 cores, ms", "8 threads, ms", "ratio"
    for name in ("mobilenet_v2", "resnet18", "shufflenet_v2", "deit_tiny"):
        plan = setting.commands.compile(case_of(name).model)
        two, eight = in_turns(setting.rounds, running(plan, 2), running(plan, 8))
        yield name, f"{two.ms:.2f}", f"{eight.ms:.2f}", f"{eight.ms / two.ms:.2f}"


def library(setting: Setting) -> Table:
    yield "stripped AArch64 library", "KB"
    for name in ("", "mobilenet_v2", "mobilenet_v2-qdq"):
        plan = setting.commands.compile(case_of(name).model) if name else None
        size = stripped_bytes(build_runtime(plan), setting.commands.scratch)
        yield f"for {name} alone" if name else "whole", round(size / 1000)


TABLES = {
    "start": start,
    "compile": compile_time,
    "growth": growth,
    "batches": batches,
    "workers": workers,
    "library": library,
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="tests/bench/run footprint", description=__doc__)
    add = parser.add_argument
    add("--tables", nargs="+", choices=TABLES, default=list(TABLES), help="(default: all)")
    add("--rounds", type=positive, default=5, metavar="N", help="turns for each figure (default: 5)")
    add(
        "--peer-headers",
        type=Path,
        metavar="DIR",
        help="onnxruntime's C++ headers (default: from micromamba)",
    )
    args = parser.parse_args()
    for name in args.tables:
        with tempfile.TemporaryDirectory() as scratch:
            rows = TABLES[name](Setting(Commands(Path(scratch)), args.rounds, args.peer_headers))
            titles = next(rows)
            print(
                report.table_line(*titles), report.table_line("---", *["---:"] * (len(titles) - 1)), sep="\n"
            )
            for row in rows:
                print(report.table_line(*row), flush=True)
        print()


if __name__ == "__main__":
    main()
