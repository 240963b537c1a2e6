"""Builds quantized models whose inputs and outputs are bytes, so that no float hides a wrong one."""

from typing import Any

import numpy as np
import onnx
from numpy.typing import DTypeLike
from onnx import helper, numpy_helper

from harness.compare import Array


class QdqGraph:
    """Values are names. Zero points are given as for uint8, and shifted where the activations are int8."""

    def __init__(self, dtype: DTypeLike = np.uint8) -> None:
        self.dtype = np.dtype(dtype)
        self.inputs: list[Array] = []
        self.random = np.random.default_rng(1)
        self._graph = helper.make_graph([], "quantized", [], [])

    def any_bytes(self, *shape: int, dtype: DTypeLike | None = None) -> Array:
        return self.random.integers(0, 256, shape).astype(self.dtype if dtype is None else dtype)

    def feed(self, array: Array) -> str:
        """Adds an input, with these elements."""
        name = f"x{len(self.inputs)}"
        self.inputs.append(array)
        element = helper.np_dtype_to_tensor_dtype(array.dtype)
        self._graph.input.append(helper.make_tensor_value_info(name, element, array.shape))
        return name

    def node(self, op: str, *inputs: Any, domain: str = "", **attributes: Any) -> str:
        """Inputs that are not names become constants."""
        return self.nodes(op, 1, *inputs, domain=domain, **attributes)[0]

    def nodes(self, op: str, outputs: int, *inputs: Any, domain: str = "", **attributes: Any) -> list[str]:
        names = [value if isinstance(value, str) else self._constant(value) for value in inputs]
        results = [f"{op}{len(self._graph.node)}_{index}" for index in range(outputs)]
        self._graph.node.append(helper.make_node(op, names, results, domain=domain, **attributes))
        return results

    def numbers(self, scale: float, zero_point: int) -> tuple[Array, Array]:
        shift = 128 if self.dtype == np.int8 else 0
        return np.array(scale, np.float32), np.array(zero_point - shift, self.dtype)

    def input(self, *shape: int, scale: float = 0.0213, zero_point: int = 121) -> str:
        return self.node(
            "DequantizeLinear", self.feed(self.any_bytes(*shape)), *self.numbers(scale, zero_point)
        )

    def quantize(self, x: str, scale: float, zero_point: int = 131) -> str:
        return self.node("QuantizeLinear", x, *self.numbers(scale, zero_point))

    def rounded(self, x: str, scale: float, zero_point: int = 131) -> str:
        bytes_ = self.quantize(x, scale, zero_point)
        return self.node("DequantizeLinear", bytes_, *self.numbers(scale, zero_point))

    def weights(self, *shape: int, axis: int | None = 0, zero_point: int | None = None) -> str:
        """Symmetric int8, or uint8 given a zero point; with scales along `axis`, or one for None."""
        count = () if axis is None else (shape[axis],)
        scales = np.asarray(self.random.uniform(0.001, 0.003, count), np.float32)
        zeros = np.full(count, zero_point or 0, np.int8 if zero_point is None else np.uint8)
        values = self.any_bytes(*shape, dtype=zeros.dtype)
        return self.node("DequantizeLinear", values, scales, zeros, axis=axis or 0)

    def floats(self, *shape: int) -> Array:
        return self.random.standard_normal(shape).astype(np.float32)

    def model(self, *outputs: str) -> onnx.ModelProto:
        self._graph.output.extend(helper.make_empty_tensor_value_info(name) for name in outputs)
        opsets = [helper.make_opsetid("", 19), helper.make_opsetid("com.microsoft", 1)]
        return helper.make_model(self._graph, ir_version=10, opset_imports=opsets)

    def _constant(self, value: Any) -> str:
        array = np.array(value, np.float32) if isinstance(value, float) else np.asarray(value)
        name = f"c{len(self._graph.initializer)}"
        self._graph.initializer.append(numpy_helper.from_array(array, name))
        return name


def assert_same_but_for_ties(actual: Array, expected: Array, share: float = 0.01) -> None:
    """Requires equal bytes, but for a `share` of them that round the other way."""
    if actual.dtype != expected.dtype or actual.shape != expected.shape:
        raise AssertionError(f"got {actual.dtype}{actual.shape}, expected {expected.dtype}{expected.shape}")
    if len(np.unique(expected)) < 5:
        raise AssertionError("the expected bytes are too uniform to show anything")
    steps = np.abs(actual.astype(int) - expected)
    if steps.max() > 1 or steps.mean() > share:
        raise AssertionError(
            f"{np.count_nonzero(steps)} of {steps.size} bytes differ, by up to {steps.max()}"
        )


def arithmetic_of(info: Any) -> str:
    """The operators of a plan's steps, less those that only change how bytes are laid out or read."""
    unseen = {"Reinterpret", "Reshape", "Transpose"}
    return " ".join(step["op"] for step in info["steps"] if step["op"] not in unseen)
