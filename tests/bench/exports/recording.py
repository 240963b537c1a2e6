"""Writes a model and onnxruntime's answers into a case."""

from collections.abc import Mapping, Sequence

import numpy as np
import torch

from harness.cases import Case, DataSet
from harness.compare import Array
from harness.oracle import Oracle

DynamicAxes = Mapping[str, Mapping[int, str]]


def trace(
    case: Case,
    model: torch.nn.Module,
    inputs: Mapping[str, Array],
    outputs: Sequence[str],
    dynamic_axes: DynamicAxes | None = None,
    fold_constants: bool = True,
) -> None:
    """Exports with PyTorch's older exporter, whose constant folding also folds batchnorms."""
    torch.onnx.export(
        model.eval(),
        tuple(torch.from_numpy(array) for array in inputs.values()),
        case.model,
        input_names=list(inputs),
        output_names=outputs,
        dynamic_axes=dynamic_axes,
        opset_version=17,
        do_constant_folding=fold_constants,
        dynamo=False,
    )


def record(case: Case, *input_sets: Sequence[Array]) -> None:
    oracle = Oracle(case.model)
    for number, inputs in enumerate(input_sets):
        outputs = oracle.run(inputs)
        if not all(output.size and np.isfinite(output).all() for output in outputs):
            raise RuntimeError(f"data set {number} has an output that is empty or not finite")
        case.write_data_set(number, DataSet(inputs, outputs))


def require_dependence(case: Case, first: Sequence[Array], second: Sequence[Array]) -> None:
    """Refuses a model whose answer hardly depends on its input: a faulty kernel could pass on it."""
    oracle = Oracle(case.model)
    one, other = oracle.run(first)[0], oracle.run(second)[0]
    change = np.abs(one - other).max() / np.abs(one).max()
    if not change > 0.05:
        raise RuntimeError(f"another input moves the output by only {change:.1e} of its largest value")
