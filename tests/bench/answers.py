"""Whether plans calibrated with default flags keep their models' answers, on data that they did not see."""

import argparse
import re
import subprocess
import sys
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from bench import catalog, detections
from bench.report import table_line
from bench.views import captioned_views, imagenet_views, views
from harness.cases import Case
from harness.commands import ROOT, Argument, Commands
from harness.compare import Array
from harness.oracle import Oracle

Outputs = Sequence[Array]
# Given two runs' outputs: how many confident answers the first has, and how many of them the second has too.
Counter = Callable[[Outputs, Outputs], tuple[int, int]]


@dataclass(frozen=True)
class Subject:
    answers: str
    inputs: Callable[[int], list[Array]]  # Half 0 calibrates, and half 1 checks.
    count: Counter


@dataclass(frozen=True)
class Tally:
    confident: int  # In onnxruntime's float outputs.
    kept: int
    invented: int  # Confident in the plan, and absent in float.
    percent_in_bytes: int  # Of the multiply-adds.


def photographs(
    view: Callable[[Sequence[str], int], list[Array]], side: int, *more: int
) -> Callable[[int], list[Array]]:
    """The half that checks also comes in `more` sizes."""
    return lambda half: [
        array
        for size in ((side, *more) if half else (side,))
        for array in view(catalog.PHOTOGRAPH_HALVES[half], size)
    ]


def passages(name: str, half: int) -> list[Array]:
    return [row[None] for row in np.load(catalog.case_folder(name) / "passages.npy")[half::2]]


def detected(read: Callable[[Outputs], detections.Detections]) -> Counter:
    return lambda these, others: detections.confident_and_found(read(these), read(others))


def likeliest(axis: int) -> Counter:
    """An answer is confident if its logit leads the next by 1, and is kept if it still comes first."""

    def count(these: Outputs, others: Outputs) -> tuple[int, int]:
        second, first = np.moveaxis(np.sort(these[0], axis), axis, 0)[-2:]
        confident = first - second > 1
        return int(confident.sum()), int((these[0].argmax(axis) == others[0].argmax(axis))[confident].sum())

    return count


SUBJECTS = {
    **{
        name: Subject(
            "detections",
            photographs(views, catalog.YOLO_SIDE),
            detected(detections.of_raw_yolo if nms is None else detections.of_sorted_yolo),
        )
        for name, (_, nms) in catalog.YOLO_MODELS.items()
    },
    "detr_resnet50": Subject(
        "detections", photographs(imagenet_views, 480, 384, 576), detected(detections.of_detr)
    ),
    catalog.TEXT_DETECTOR: Subject(
        "lines", photographs(captioned_views, 320), detected(detections.of_text_map)
    ),
    "lraspp": Subject("pixels", photographs(imagenet_views, 224), likeliest(axis=1)),
    **{
        name: Subject("next words", partial(passages, name), likeliest(axis=-1))
        for name in catalog.WORD_MODELS
    },
}


def count_answers(
    name: str, arrays: Sequence[Array], run: Callable[[Outputs], Outputs]
) -> tuple[int, int, int]:
    """The confident, kept and invented ones."""
    count, oracle, counts = (
        SUBJECTS[name].count,
        Oracle(Case(catalog.case_folder(name)).model),
        np.zeros(4, int),
    )
    for array in arrays:
        exact, rough = oracle.run([array]), run([array])
        counts += (*count(exact, rough), *count(rough, exact))
    confident, kept, claimed, real = counts.tolist()
    return confident, kept, claimed - real


def tally(commands: Commands, name: str, *flags: Argument) -> Tally:
    subject, model, plan = (
        SUBJECTS[name],
        Case(catalog.case_folder(name)).model,
        commands.scratch / "bytes.plan",
    )
    samples = commands.save_samples(subject.inputs(0))
    report = commands.onnxc(model, "-o", plan, "--type", "qasymm8", "--calibrate", samples, *flags).stdout
    counts = count_answers(name, subject.inputs(1), lambda inputs: commands.run(plan, inputs))
    return Tally(*counts, int(re.findall(r"(\d+)% of the layers'", report)[0]))


def main() -> None:
    parser = argparse.ArgumentParser(prog="tests/bench/run answers", description=__doc__)
    parser.add_argument("models", nargs="*", metavar="MODEL", help=f"(default: {' '.join(SUBJECTS)})")
    parser.add_argument("--min-snr", metavar="DB", help="for onnxc")
    args = parser.parse_args()
    names = args.models or list(SUBJECTS)
    if unknown := [name for name in names if name not in SUBJECTS]:
        parser.error(f"{', '.join(unknown)}: not one of {', '.join(SUBJECTS)}")
    if missing := [name for name in (*names, catalog.PHOTOGRAPHS) if not catalog.case_folder(name).exists()]:
        subprocess.run([ROOT / "tests/bench/get-models", *missing], stdout=sys.stderr, check=True)

    print(
        table_line("model", "answers", "confident in fp32", "kept", "invented", "multiply-adds in 8 bits, %")
    )
    print(table_line("---", "---", *["---:"] * 4))
    for name in names:
        with tempfile.TemporaryDirectory() as scratch:
            found = tally(
                Commands(Path(scratch)), name, *(["--min-snr", args.min_snr] if args.min_snr else [])
            )
        figures = (found.confident, found.kept, found.invented, found.percent_in_bytes)
        print(table_line(name, SUBJECTS[name].answers, *(f"{figure:,}" for figure in figures)), flush=True)


if __name__ == "__main__":
    main()
