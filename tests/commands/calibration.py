"""Calls onnxc to calibrate, and reads its report."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import onnx
from onnx import numpy_helper

from commands.models import parse
from harness.commands import Argument, Commands, Model
from harness.compare import Array


@dataclass(frozen=True)
class Calibrated:
    plan: Path
    layers: dict[str, float]  # Signal-to-noise ratios, in the report's order.
    kept_float: list[str]
    parts: dict[tuple[str, str], float]  # By output and part.
    verdict: str
    stderr: str

    @property
    def outputs(self) -> dict[str, float]:
        return {output: ratio for (output, part), ratio in self.parts.items() if part == "all"}


def calibrate(commands: Commands, model: Model, samples: Path, *flags: Argument) -> Calibrated:
    plan = commands.scratch / f"calibrated-{len(list(commands.scratch.glob('*.plan')))}.plan"
    finished = commands.onnxc(
        commands.save(model), "-o", plan, "--type", "qasymm8", "--calibrate", samples, "-v", *flags
    )
    *tables, ending = finished.stdout.split("\n\n")
    parts, layers = (
        [re.split("  +", line.strip().replace("exact", "inf")) for line in table.splitlines()[2:]]
        for table in tables
    )
    return Calibrated(
        plan,
        {row[3]: float(row[0]) for row in layers},
        [row[3] for row in layers if row[1] == "f32"],
        {(row[2], row[3]): float(row[0]) for row in parts},
        ending.splitlines()[0],
        finished.stderr,
    )


def operators(commands: Commands, plan: Path) -> list[str]:
    return [step["op"] for step in commands.info(plan)["steps"]]


def refusal(commands: Commands, model: Model, samples: Path, *flags: Argument) -> str:
    return commands.refusal(model, "--type", "qasymm8", "--calibrate", samples, *flags)


def with_weights(graph: str, weights: Mapping[str, Array]) -> onnx.ModelProto:
    """Takes a graph in ONNX's text syntax, whose nodes are then known by their outputs."""
    model = parse(graph)
    for name, array in weights.items():
        model.graph.initializer.append(numpy_helper.from_array(array.astype(np.float32), name))
    return model
