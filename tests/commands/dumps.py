"""Holds what --dump writes against the tensors that onnxruntime has under the same names."""

import json
import tempfile
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import onnx

from harness.commands import Argument, Commands
from harness.compare import Array
from harness.oracle import Oracle


def dump(commands: Commands, plan: Path, inputs: Sequence[Array], *flags: Argument) -> dict[str, Array]:
    folder = Path(tempfile.mkdtemp(dir=commands.scratch)) / "dump"
    commands.onnxrun(plan, *commands.input_flags(inputs), "--dump", folder, *flags)
    entries = json.loads((folder / "index.json").read_text())["tensors"]
    return {entry["name"]: np.load(folder / entry["file"]) for entry in entries}


def every_tensor(model: onnx.ModelProto, inputs: Sequence[Array]) -> dict[str, Array]:
    """Those outside bodies, with the inputs."""
    opened = onnx.ModelProto()
    opened.CopyFrom(model)
    names = [name for node in model.graph.node for name in node.output if name]
    del opened.graph.output[:]
    opened.graph.output.extend(map(onnx.helper.make_empty_tensor_value_info, names))
    oracle = Oracle(opened)
    return dict(zip([*oracle.input_names, *names], [*inputs, *oracle.run(inputs)], strict=True))
