"""What calibration costs in accuracy, beside onnxruntime's quantize_static on the same samples."""

import argparse
import gzip
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from bench import catalog
from bench.peer_quantizer import write_qdq
from bench.report import table_line
from bench.views import imagenet_views
from harness.cases import Case
from harness.commands import ROOT, Commands
from harness.compare import Array, decibels
from harness.oracle import Oracle

SAMPLE = ROOT / "samples/fashion/model.onnx"
FASHION = Path("/usr/share/datasets/fashion-mnist")  # From Debian's dataset-fashion-mnist.
FASHION_SAMPLES = 200
TRAINED_MODELS = ("resnet18", "resnet50")
RANGE_RULES = ("least-error", "min-max")


@dataclass(frozen=True)
class Answers:
    """A model's first output for inputs that calibration did not see."""

    exact: Array
    peer: Array
    ours: dict[str, Array]  # By range rule.


def answers(
    commands: Commands, model: Path, samples: Sequence[Array], unseen: Sequence[Array], rules: Sequence[str]
) -> Answers:
    def from_onnxruntime(file: Path) -> Array:
        oracle = Oracle(file)
        return np.concatenate([oracle.run([batch])[0] for batch in unseen])

    folder = commands.save_samples(samples)
    peer = folder.with_suffix(".onnx")
    write_qdq(model, peer, samples)
    ours = {}
    for rule in rules:
        plan = commands.compile(model, "--type", "qasymm8", "--calibrate", folder, "--ranges", rule)
        ours[rule] = np.concatenate([commands.run(plan, [batch])[0] for batch in unseen])
    return Answers(from_onnxruntime(model), from_onnxruntime(peer), ours)


def fashion_split(split: str) -> tuple[Array, Array]:
    def payload(name: str, header_bytes: int) -> Array:
        return np.frombuffer(gzip.decompress((FASHION / name).read_bytes()), np.uint8)[header_bytes:]

    pictures = payload(f"{split}-images-idx3-ubyte.gz", 16).reshape(-1, 1, 28, 28)
    return pictures, payload(f"{split}-labels-idx1-ubyte.gz", 8)


def fashion_top_1(commands: Commands, rules: Sequence[str]) -> dict[str, float]:
    """In percent of the 10,000 test pictures, after calibration on the first training pictures."""
    training, _ = fashion_split("train")
    pictures, labels = fashion_split("t10k")
    samples = np.split(training[:FASHION_SAMPLES].astype(np.float32) / 255, FASHION_SAMPLES)
    found = answers(commands, SAMPLE, samples, np.split(pictures.astype(np.float32) / 255, 20), rules)
    columns = {"fp32": found.exact, "onnxruntime": found.peer, **found.ours}
    return {name: 100 * float(np.mean(scores.argmax(axis=1) == labels)) for name, scores in columns.items()}


def logit_decibels(commands: Commands, name: str, half: int, rules: Sequence[str]) -> dict[str, float]:
    """Calibrates on one half of the photographs, and measures on the other."""
    samples, unseen = (imagenet_views(catalog.PHOTOGRAPH_HALVES[index], 224) for index in (half, 1 - half))
    found = answers(commands, Case(catalog.case_folder(name)).model, samples, unseen, rules)
    columns = {"onnxruntime": found.peer, **found.ours}
    return {name: decibels(logits, found.exact) for name, logits in columns.items()}


def main() -> None:
    argparse.ArgumentParser(prog="tests/bench/run accuracy", description=__doc__).parse_args()
    needed = [*TRAINED_MODELS, catalog.PHOTOGRAPHS]
    if missing := [name for name in needed if not catalog.case_folder(name).exists()]:
        subprocess.run([ROOT / "tests/bench/get-models", *missing], stdout=sys.stderr, check=True)

    columns = ("fp32", "onnxruntime", *RANGE_RULES)
    print(table_line("model", "measure", *columns))
    print(table_line("---", "---", *["---:"] * len(columns)))

    def show(model: str, measure: str, figures: dict[str, float]) -> None:
        cells = [f"{figures[column]:.2f}" if column in figures else "" for column in columns]
        print(table_line(model, measure, *cells), flush=True)

    with tempfile.TemporaryDirectory() as scratch:
        commands = Commands(Path(scratch))
        show("the sample", "top-1, %", fashion_top_1(commands, RANGE_RULES))
        for name in TRAINED_MODELS:
            for half in (0, 1):
                figures = logit_decibels(commands, name, half, RANGE_RULES)
                show(f"{name}, calibrated on half {half + 1}", "logits' SNR, dB", figures)


if __name__ == "__main__":
    main()
