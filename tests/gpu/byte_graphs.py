"""Quantized graphs that between them reach every integer kernel, with each way of loading bytes."""

from typing import Any

import numpy as np

from gpu.graphs import Example
from harness.qdq_graph import QdqGraph


def layers(dtype: type = np.uint8) -> Example:
    """Inputs of 3, 16 and 12 channels load as bytes, quads and words."""
    g = QdqGraph(dtype)
    pads = [1, 0, 2, 1]
    x = g.node("Conv", g.input(2, 3, 7, 6), g.weights(16, 3, 3, 3), g.floats(16), pads=pads)
    x = g.rounded(g.node("LeakyRelu", x, alpha=0.2), 0.02)
    y = g.rounded(g.node("Conv", x, g.weights(16, 1, 3, 3, zero_point=120), group=16, pads=[1] * 4), 0.006)
    x = g.rounded(g.node("Add", y, x), 0.025)
    x = g.rounded(g.node("Conv", x, g.weights(12, 16, 2, 2, axis=None, zero_point=137), pads=pads), 0.02)
    x = g.rounded(g.node("Conv", x, g.weights(6, 4, 1, 2), group=3, strides=[2, 1]), 0.007)
    y = g.node("ConvTranspose", x, g.weights(6, 5, 2, 3, axis=1), strides=[2, 2], pads=[1, 0, 0, 1])
    return g.model(g.quantize(x, 0.007), g.quantize(y, 0.003)), g.inputs


def signed_layers() -> Example:
    return layers(np.int8)


def neighbourhoods() -> Example:
    g = QdqGraph()
    x = g.rounded(g.node("Conv", g.input(1, 4, 6, 7), g.weights(8, 4, 1, 1)), 0.006)
    window: dict[str, Any] = {"kernel_shape": [3, 2], "pads": [1, 1, 1, 0]}
    scales = np.array([1, 1, 1.5, 0.7], np.float32)
    results = [
        g.quantize(g.node("MaxPool", x, **window), 0.006),
        g.quantize(g.node("AveragePool", x, **window), 0.003),
        g.quantize(g.node("GlobalAveragePool", x), 0.001),
        g.quantize(g.node("Resize", x, "", scales, mode="linear"), 0.005),
        g.quantize(g.node("Softmax", g.input(5, 37)), 1 / 1024, 0),
    ]
    return g.model(*results), g.inputs


def elements() -> Example:
    """The floats are whole and half steps of a scale whose reciprocal is inexact."""
    g = QdqGraph()
    scale = np.float32(0.0213)
    x = g.rounded(g.feed(np.arange(-255, 255, dtype=np.float32).reshape(5, 102) / 2 * scale), float(scale))
    gate = g.rounded(g.node("Sigmoid", g.input(5, 1)), 1 / 256, 0)
    product = g.rounded(g.node("Mul", x, gate), 0.015)
    joined = g.node("Concat", product, g.input(5, 3), axis=1)
    return g.model(g.quantize(x, float(scale)), g.quantize(joined, 0.017), product), g.inputs


def products() -> Example:
    """Two activations, weights that only a run gives, and a tensor that is quantized during the run."""
    g = QdqGraph()
    both = g.quantize(g.node("MatMul", g.input(2, 9, 21), g.input(21, 12, zero_point=140)), 0.3)
    given = g.quantize(g.node("Conv", g.input(1, 3, 5, 5), g.input(5, 3, 2, 2), pads=[1] * 4), 0.3)
    bytes_, scale, zero_point = g.nodes("DynamicQuantizeLinear", 3, g.feed(g.floats(7, 32)))
    sums = g.node("MatMulInteger", bytes_, g.any_bytes(32, 20, dtype=np.int8), zero_point)
    scaled = g.node("Mul", g.node("Cast", sums, to=1), g.node("Mul", scale, 0.01))
    return g.model(both, given, g.node("Add", scaled, g.floats(20))), g.inputs
