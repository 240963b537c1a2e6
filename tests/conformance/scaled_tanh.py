"""A model with ScaledTanh, which only operator sets before 10 have."""

import onnx
from onnx import numpy_helper

from harness.compare import Array
from harness.models import noise, parse_model


def between_layers() -> tuple[onnx.ModelProto, list[Array]]:
    model = parse_model(
        """
        layer (float[1, 8, 12, 12] x) => (float[1, 16, 10, 10] y) {
            sums = Conv(x, w)
            bounded = ScaledTanh<alpha = 1.7159, beta = 0.6667>(sums)
            y = Conv(bounded, mix)
        }
        """,
        opset=9,
    )
    model.graph.initializer.append(numpy_helper.from_array(noise(16, 8, 3, 3) / 8, "w"))
    model.graph.initializer.append(numpy_helper.from_array(noise(16, 16, 1, 1) / 4, "mix"))
    return model, [noise(1, 8, 12, 12)]
