"""BiasSplitGelu. onnxruntime has it only for GPUs, so it runs the operator's definition instead."""

import numpy as np
import onnx
from onnx import helper, numpy_helper

from harness.compare import Array
from harness.models import noise, parse_model
from harness.oracle import Oracle

FUSED = "y = com.microsoft.BiasSplitGelu(wide, bias)"
DEFINITION = """
    biased = Add(wide, bias)
    left, right = Split<axis = -1, num_outputs = 2>(biased)
    gate = Gelu(right)
    y = Mul(left, gate)"""


def gated_layers(gate: str, columns: int) -> onnx.ModelProto:
    """A diffusion model's feed-forward block."""
    model = parse_model(f"g (float[n, s, 8] x) => (z) {{ wide = MatMul(x, up) {gate} z = MatMul(y, down) }}")
    model.opset_import.append(helper.make_opsetid("com.microsoft", 1))
    weights = {"up": noise(8, 2 * columns) / 3, "bias": noise(2 * columns), "down": noise(columns, 5) / 4}
    model.graph.initializer.extend(
        numpy_helper.from_array(array.astype(np.float32), name) for name, array in weights.items()
    )
    return model


def example(columns: int) -> tuple[onnx.ModelProto, list[Array], list[Array]]:
    """Returns a model, its inputs and its outputs."""
    inputs = [noise(2, 77, 8)]
    return gated_layers(FUSED, columns), inputs, Oracle(gated_layers(DEFINITION, columns)).run(inputs)
