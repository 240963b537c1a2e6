"""Models the cycles of one warm inference on Arm cores, for onnxplan and onnxruntime. These are not timings.

QEMU counts each basic block's executions, and llvm-mca gives each block's cycles. Every load hits the
first-level cache, and there is one thread. A change that only moves block boundaries is no gain: read the
instruction count beside the cycles. The whole table takes about a quarter of an hour.
"""

import argparse
import statistics
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

from bench import catalog, report
from bench.arm.cores import CORES
from bench.arm.counting import Block, count_warm_run
from bench.arm.pipeline import Estimate, estimate, pipe
from bench.peers import onnxruntime_program as peer
from bench.timing import OURS, positive
from harness.cases import Case
from harness.commands import ARM_BUILD, ROOT, Commands

HALF_SUFFIX = "-f16"
MODELS = [
    name + suffix for name in ("mobilenet_v2", "resnet18") for suffix in ("", catalog.QDQ_SUFFIX, HALF_SUFFIX)
]


def make_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="tests/bench/run arm", description=__doc__)
    add = parser.add_argument
    add("models", nargs="*", metavar="MODEL", help=f"names or .onnx files (default: {' '.join(MODELS)})")
    add("--cores", nargs="+", choices=CORES, default=list(CORES), help="(default: all)")
    add("--hot", type=positive, metavar="N", help="prints our N costliest functions and blocks for each row")
    add("--no-peer", action="store_true", help="leaves onnxruntime out")
    add("--peer-headers", type=Path, metavar="DIR", help=f"holds {peer.HEADER} (default: from micromamba)")
    return parser


def find_model(name: str) -> Path:
    """NAME-f16 is NAME, compiled with --type f16."""
    name = name.removesuffix(HALF_SUFFIX)
    if name not in catalog.ALL_MODELS:
        if not Path(name).is_file():
            raise ValueError(f"{name}: neither a file nor one of {', '.join(catalog.ALL_MODELS)}")
        return Path(name)
    model = Case(catalog.case_folder(name)).model
    if not model.exists():
        subprocess.run([ROOT / "tests/bench/get-models", name], stdout=sys.stderr, check=True)
    return model


def estimate_ours(model: Path, is_half: bool, cores: Sequence[str]) -> Iterator[tuple[str, Estimate]]:
    with tempfile.TemporaryDirectory() as scratch:
        plan = Commands(Path(scratch)).compile(model, *(["--type", "f16"] if is_half else []))
        # onnxplan sees the host's caches, so cores that share an instruction set share a count.
        counts: dict[str, Counter[Block]] = {}
        for name in cores:
            core = CORES[name]
            if is_half and not core.has_half:
                continue
            if core.emulated_cpu not in counts:
                command = [ARM_BUILD / "tools/onnxrun", plan]
                counts[core.emulated_cpu] = count_warm_run([*command, "--threads", 1, "--runs"], core)
            yield name, estimate(counts[core.emulated_cpu], core)


def profile(ours: Estimate, count: int) -> Iterator[str]:
    functions: Counter[str] = Counter()
    for block in ours.hot_blocks:
        functions[block.function] += round(block.cycles)
    for function, cycles in functions.most_common(count):
        yield f"{cycles / ours.cycles:6.1%} {pipe(['c++filt', '--no-params'], function).strip()}"
    for block in ours.hot_blocks[:count]:
        yield f"{block.cycles / ours.cycles:.1%}: {block.executions} times {block.cycles_each:.1f} cycles"
        yield from (f"    {line}" for line in block.assembly)


def millions(figures: Estimate) -> list[str]:
    return [f"{figures.cycles / 1e6:.1f}", f"{figures.instructions / 1e6:.1f}"]


def main() -> int:
    parser = make_parser()
    args = parser.parse_args()
    try:
        models = {name: find_model(name) for name in args.models or MODELS}
    except ValueError as error:
        parser.error(str(error))
    peer_program = None if args.no_peer else peer.build("aarch64", args.peer_headers)
    if peer_program is None and not args.no_peer:
        print("onnxruntime is left out: it needs --peer-headers, or micromamba", file=sys.stderr)

    print("Modelled, in millions for one inference", end="\n\n")
    runners = [OURS, f"onnxruntime {peer.VERSION}"]
    titles = [title for runner in runners for title in (f"{runner}, cycles", "instructions")]
    print(report.table_line("model", "core", *titles, "ratio of cycles"))
    print(report.table_line("---", "---", *["---:"] * 5))
    ratios = []
    for name, model in models.items():
        is_half = name.endswith(HALF_SUFFIX)
        for core, ours in estimate_ours(model, is_half, args.cores):
            peer_cells = ["", "", ""]
            if peer_program is not None and not is_half:
                theirs = estimate(count_warm_run([peer_program, model], CORES[core]), CORES[core])
                ratios.append(theirs.cycles / ours.cycles)
                peer_cells = [*millions(theirs), report.ratio_cell(ratios[-1])]
            print(report.table_line(name, core, *millions(ours), *peer_cells), flush=True)
            if args.hot:
                print(*profile(ours, args.hot), sep="\n", file=sys.stderr)
    if ratios:
        print(
            report.table_line(
                "geometric mean", *[""] * 5, report.ratio_cell(statistics.geometric_mean(ratios))
            )
        )
    return 0


if __name__ == "__main__":
    sys.exit(main())
