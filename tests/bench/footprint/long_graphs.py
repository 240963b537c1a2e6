"""Graphs of any length, in the forms that make a careless compiler quadratic."""

from collections.abc import Callable

import numpy as np
import onnx
from onnx import helper, numpy_helper

CHANNELS = 8


class Sketch:
    def __init__(self) -> None:
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[onnx.TensorProto] = []
        self.random = np.random.default_rng(1)

    def add(self, op: str, *inputs: str, **attributes: object) -> str:
        name = f"v{len(self.nodes)}"
        self.nodes.append(helper.make_node(op, inputs, [name], None, None, None, None, **attributes))
        return name

    def weights(self, *shape: int) -> str:
        name = f"w{len(self.constants)}"
        self.constants.append(numpy_helper.from_array(self.random.random(shape, np.float32) + 0.1, name))
        return name


def residual_blocks(sketch: Sketch, count: int) -> str:
    x = "x"
    while len(sketch.nodes) < count:
        y = sketch.add("Conv", x, sketch.weights(CHANNELS, CHANNELS, 3, 3), pads=[1] * 4)
        y = sketch.add("BatchNormalization", y, *(sketch.weights(CHANNELS) for _ in range(4)))
        x = sketch.add("Relu", sketch.add("Add", x, y))
    return x


def element_chain(sketch: Sketch, count: int) -> str:
    x = "x"
    shared = sketch.weights(1)
    while len(sketch.nodes) < count:
        x = sketch.add("Tanh", sketch.add("Add", sketch.add("Mul", x, shared), sketch.weights(CHANNELS)))
    return x


def wide_fan(sketch: Sketch, count: int) -> str:
    """Every branch reads one value, and all are alive at once."""
    branches = [
        sketch.add("Sigmoid", sketch.add("Add", "x", sketch.weights(CHANNELS))) for _ in range(count // 2)
    ]
    return sketch.add("Concat", *branches, axis=1)


def shape_arithmetic(sketch: Sketch, count: int) -> str:
    x = "x"
    while len(sketch.nodes) < count:
        turned = sketch.add("Softmax", sketch.add("Transpose", x, perm=[0, 1, 3, 2]))
        x = sketch.add("Reshape", sketch.add("Flatten", turned), sketch.add("Shape", x))
    return x


FORMS: list[Callable[[Sketch, int], str]] = [residual_blocks, element_chain, wide_fan, shape_arithmetic]


def long_graph(form: Callable[[Sketch, int], str], count: int) -> onnx.ModelProto:
    sketch = Sketch()
    result = helper.make_empty_tensor_value_info(form(sketch, count))
    x = helper.make_tensor_value_info("x", onnx.TensorProto.FLOAT, [1, CHANNELS, CHANNELS, CHANNELS])
    graph = helper.make_graph(sketch.nodes, form.__name__, [x], [result], sketch.constants)
    return helper.make_model(graph, ir_version=10, opset_imports=[helper.make_opsetid("", 17)])
