"""Small graphs that between them reach every GPU template, with ragged tiles and unaligned rows."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import onnx
from numpy.typing import ArrayLike
from onnx import helper, numpy_helper

from harness.compare import Array

Example = tuple[onnx.ModelProto, list[Array]]
HALF_TOLERANCE = 5e-3  # Some roundings to 11 bits, one after another.


class Sketch:
    """Builds a model from seeded inputs and constants."""

    def __init__(self) -> None:
        self.random = np.random.default_rng(5)
        self.nodes: list[onnx.NodeProto] = []
        self.declared: list[onnx.ValueInfoProto] = []
        self.constants: list[onnx.TensorProto] = []
        self.inputs: list[Array] = []

    def feed(self, array: Array, shape: Sequence[int | str] | None = None) -> str:
        name = f"input {len(self.inputs)} */ #error"  # It would break a kernel that quoted it.
        element = helper.np_dtype_to_tensor_dtype(array.dtype)
        self.declared.append(helper.make_tensor_value_info(name, element, shape or array.shape))
        self.inputs.append(array)
        return name

    def input(self, *shape: int) -> str:
        return self.feed(self.random.standard_normal(shape, np.float32))

    def constant(self, array: ArrayLike) -> str:
        self.constants.append(numpy_helper.from_array(np.asarray(array), f"constant{len(self.constants)}"))
        return self.constants[-1].name

    def weights(self, *shape: int) -> str:
        return self.constant(self.random.standard_normal(shape, np.float32) / 4)

    def __call__(self, operator: str, *inputs: str, **attributes: Any) -> str:
        name = f"value{len(self.nodes)}"
        self.nodes.append(helper.make_node(operator, inputs, [name], **attributes))
        return name

    def finish(self, *outputs: str) -> Example:
        results = [helper.make_empty_tensor_value_info(name) for name in outputs]
        graph = helper.make_graph(self.nodes, "sketch", self.declared, results, self.constants)
        return helper.make_model(
            graph, opset_imports=[helper.make_opsetid("", 20)], ir_version=10
        ), self.inputs


def convolutions() -> Example:
    s = Sketch()
    x = s("Conv", s.input(2, 3, 9, 7), s.weights(8, 3, 3, 3), s.weights(8), pads=[1, 0, 2, 1], strides=[2, 1])
    left = s("Relu", s("Conv", x, s.weights(8, 4, 2, 3), group=2, dilations=[2, 1], pads=[1, 1, 1, 1]))
    right = s("Conv", x, s.weights(8, 1, 3, 3), s.weights(8), group=8, pads=[1, 1, 1, 1])
    x = s("Concat", left, s("Mul", s("Tanh", right), x), axis=1)
    x = s("MaxPool", x, kernel_shape=[2, 2], pads=[0, 1, 0, 0])
    x = s("ConvTranspose", x, s.input(16, 5, 2, 3), strides=[2, 2], pads=[1, 0, 0, 1])
    return s.finish(s("AveragePool", x, kernel_shape=[3, 3], strides=[2, 2], pads=[1, 1, 1, 1], ceil_mode=1))


def transformer(length: int = 7) -> Example:
    s = Sketch()
    tokens = s.feed(np.arange(length)[None] % 9 - 2, [1, "length"])
    positions = s("Slice", s.weights(600, 16), s.constant([0]), s("Shape", tokens, start=1))
    x = s("Add", s("Gather", s.weights(11, 16), tokens), positions)
    x = s("LayerNormalization", x, s.weights(16), s.weights(16))
    mask = s(
        "Where", s("Less", tokens, s.constant(5)), s.constant(np.float32(0)), s.constant(np.float32(-1e4))
    )

    def heads(order: list[int]) -> str:
        split = s("Reshape", s("MatMul", x, s.weights(16, 16)), s.constant([0, 0, 2, 8]))
        return s("Transpose", split, perm=order)

    scores = s("Add", s("MatMul", heads([0, 2, 1, 3]), heads([0, 2, 3, 1])), mask)
    mixed = s("MatMul", s("Softmax", scores), heads([0, 2, 1, 3]))
    return s.finish(s("Reshape", s("Transpose", mixed, perm=[0, 2, 1, 3]), s.constant([0, 0, 16])))


def lookups() -> Example:
    s = Sketch()
    x = s("Pad", s.input(1, 2, 4, 5), s.constant([0, 0, 3, 1, 0, 0, 2, 4]), mode="reflect")
    x = s("Resize", x, "", s.constant(np.array([1, 1, 1.5, 0.7], np.float32)), mode="linear")
    x = s("Slice", x, s.constant([-2]), s.constant([0]), s.constant([2]), s.constant([-1]))
    return s.finish(s("ReduceMean", x, s.constant([2])), s("LogSoftmax", x, axis=2))


def both_sides() -> Example:
    """CumSum has no kernel, so the parts of the concatenation come from different sides."""
    s = Sketch()
    x = s("Sin", s.input(3, 8))
    joined = s("Concat", s("CumSum", x, s.constant(1)), s("Abs", x), axis=0)
    return s.finish(s("CumSum", joined, s.constant(0)), s("Exp", joined))


def fused_product() -> Example:
    s = Sketch()
    product = s("MatMul", s.input(2, 37, 42), s.input(42, 20))
    return s.finish(s("Mul", s("Floor", s("Add", product, s.input(37, 1))), s.input(20)))


def wide_layers() -> Example:
    """Inputs of 3, 24 and 10 channels load halves alone, in quads and in words."""
    s = Sketch()
    x = s("Conv", s.input(2, 3, 9, 7), s.weights(24, 3, 3, 3), s.weights(24), pads=[1, 0, 2, 1])
    x = s("Conv", s("Relu", x), s.weights(10, 24, 3, 3), pads=[1, 1, 1, 1])
    x = s("Conv", x, s.weights(70, 10, 1, 1))
    return s.finish(x, s("MatMul", x, s.input(6, 12)))


def sine() -> Example:
    s = Sketch()
    return s.finish(s("Sin", s.input(5)))


def normalizations() -> Example:
    s = Sketch()
    x = s.input(2, 8, 3, 5)
    variances = s.constant(np.linspace(0.5, 2, 8, dtype=np.float32))
    y = s("BatchNormalization", s("Relu", x), s.weights(8), s.input(8), s.weights(8), variances)
    y = s("InstanceNormalization", y, s.weights(8), s.weights(8))
    return s.finish(
        s("ReduceL2", y, s.constant([0, 2])),
        s("ReduceLogSumExp", y, s.constant([1]), keepdims=0),
        s("MatMul", y, s.input(5)),
        s("MatMul", s.input(3), y),
    )


def gathers() -> Example:
    s = Sketch()
    x = s("Tile", s.input(2, 3, 4), s.constant([1, 2, 3]))
    picks = s.feed(s.random.integers(-6, 6, (2, 4, 5)))
    rows = s.feed(s.random.integers(-6, 6, (2, 3, 2)))
    nearest = s(
        "Resize", s.feed(np.arange(30, dtype=np.uint8).reshape(1, 2, 3, 5)), "", "", s.constant([1, 2, 7, 3])
    )
    return s.finish(
        s("GatherElements", x, picks, axis=1),
        s("GatherND", x, rows, batch_dims=1),
        s("Pad", nearest, s.constant([0, 0, -1, 2, 0, 0, 1, 0]), s.constant(np.uint8(7))),
    )


def functions() -> Example:
    """The functions that GLSL lacks or limits, and integers that wrap."""
    s = Sketch()
    x = s.feed(np.array([-90, -3, -0.5, -1e-3, 0, 2e-4, 0.2, 1, 2.5, 7, 120], np.float32))
    shorts = s("Cast", s("Mul", x, s.constant(np.float32(200))), to=onnx.TensorProto.INT16)
    bytes_ = s("Cast", s("Cast", shorts, to=onnx.TensorProto.INT32), to=onnx.TensorProto.INT8)
    return s.finish(
        *(s(name, x) for name in ("Erf", "Gelu", "Elu", "Mish", "Tanh", "Round")),
        s("Pow", x, s.constant(np.float32(3))),
        s(
            "Floor",
            s(
                "Div",
                s("Mul", s.feed(np.arange(1, 99, dtype=np.float32)), s.constant(np.float32(49))),
                s.feed(np.array([49], np.float32)),
            ),
        ),
        s("Where", s("Greater", x, s.constant(np.float32(0))), x, s("Neg", x)),
        s("Abs", bytes_),
    )


def long_chain() -> Example:
    """More operands than a shader with four storage blocks can have."""
    s = Sketch()
    x = s("Conv", s.input(1, 4, 5, 5), s.weights(8, 4, 3, 3), s.weights(8))
    for operator in ("Mul", "Sub", "Mul"):
        x = s(operator, s("Sin", s(operator, x, s.input(1, 8, 3, 3))), s.weights(8, 1, 1))
    return s.finish(x)


def searches() -> Example:
    """Lines of few distinct values, so that each extreme is there several times."""
    s = Sketch()
    x = s.feed(s.random.integers(-3, 3, (3, 70, 5)).astype(np.float32))
    return s.finish(
        s("ArgMax", x, axis=1),
        s("ArgMin", x, axis=1, select_last_index=1),
        s("ArgMax", s("Cast", x, to=onnx.TensorProto.INT8), axis=2, keepdims=0, select_last_index=1),
    )


def many_arguments() -> Example:
    """Each dynamic size and stride of each operand is a number in the one kernel."""
    s = Sketch()
    x = s.input(2, 3, 4, 5)
    for _ in range(8):
        x = s("Sub", s.feed(s.random.standard_normal((2, 1, 4, 1), np.float32), ["a", "b", "c", "d"]), x)
    return s.finish(x)


def floors() -> Example:
    """A multiplication and an addition that became one instruction would leave some of these below zero."""
    s = Sketch()
    a, b = s.input(99), s.input(99)
    return s.finish(s("Floor", s("Sub", s("Mul", a, b), s.feed(s.inputs[0] * s.inputs[1]))))


def special_values() -> Example:
    """Each row has one kind of value that is not an ordinary number, but for the last."""
    s = Sketch()
    rows = s.random.standard_normal((5, 12), np.float32)
    rows[:4, 3] = [np.nan, np.inf, -np.inf, 1e-41]
    x = s.feed(rows)
    return s.finish(
        *(s(name, x) for name in ("Relu", "Exp", "Softmax", "IsNaN")),
        s("MatMul", x, s.weights(12, 7)),
        s("ReduceSum", x, s.constant([1])),
    )


def many_groups() -> Example:
    """More than 65,535 groups of 128 items."""
    s = Sketch()
    return s.finish(s("Add", s.input(2901, 1), s.input(2903)))
