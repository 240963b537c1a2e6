"""Sums of bytes that pass 32 bits. onnxruntime's wrap, so the expected values are worked out in 64."""

import numpy as np
import pytest

from gpu.drivers import CL
from harness.qdq_graph import QdqGraph, arithmetic_of

TARGETS = pytest.mark.parametrize("target", [[], CL], ids=["cpu", "cl"])
DEPTH = 70_001
pytestmark = pytest.mark.usefixtures("private_gpu_caches")


def high_bytes(g, *shape):
    return g.random.integers(200, 256, shape).astype(np.uint8)


def requantized(sums, unit, scale):
    multiplier = np.float32(unit) / np.float32(scale)
    return np.clip(np.rint(sums.astype(np.float32) * multiplier), 0, 255).astype(np.uint8)


@TARGETS
@pytest.mark.parametrize("level", ["-O1", "-O0"])
@pytest.mark.parametrize("form", ["linear", "convolution", "activations", "scales of the run"])
def test_a_deep_product(commands, target, level, form):
    g = QdqGraph()
    x, weights = high_bytes(g, 2, DEPTH), high_bytes(g, 19, DEPTH)
    weights[::2] //= np.arange(1, 11, dtype=np.uint8)[:, None]
    sums = (x.astype(np.int64) - 3) @ (weights.astype(np.int64) - 2).T
    assert sums.max() > 2**31
    scale, zero = g.numbers(2.0**24, 0)
    if form == "convolution":
        operands = [g.feed(x[..., None]), *g.numbers(1, 3), weights[..., None], *g.numbers(1, 2)]
        y = g.node("QLinearConv", *operands, scale, zero)
    else:
        right = g.feed(weights.T.copy()) if form == "activations" else weights.T
        operands = [g.feed(x), *g.numbers(1, 3), right, *g.numbers(1, 2)]
        y = g.node("QLinearMatMul", *operands, g.feed(scale) if form == "scales of the run" else scale, zero)
    (actual,) = commands.run(commands.compile(g.model(y), level), g.inputs, *target)
    np.testing.assert_array_equal(actual.reshape(sums.shape), requantized(sums, 1, scale))


def test_a_deep_layer_with_ordinary_weights_keeps_its_fast_kernel(commands):
    g = QdqGraph()
    weights = np.clip(g.random.normal(0, 30, (DEPTH, 4)), -127, 127).astype(np.int8)
    operands = [g.feed(high_bytes(g, 1, DEPTH)), *g.numbers(1, 0), weights, 1.0, np.int8(0)]
    plan = commands.compile(g.model(g.node("QLinearMatMul", *operands, *g.numbers(1e5, 128))))
    assert "byte gemm" in commands.onnxrun(plan, "--profile", "--runs", 1).stdout


@TARGETS
@pytest.mark.parametrize("form", ["global", "down columns", "window"])
def test_an_average_of_nine_million(commands, target, form):
    g = QdqGraph()
    x = g.random.integers(245, 256, (1, 1, 3000, 3000), np.uint8)
    if form == "down columns":
        x = np.stack([x.ravel(), x.ravel() // 2], 1)
    reals = g.node("DequantizeLinear", g.feed(x), *g.numbers(1, 0))
    mean = {
        "global": lambda: g.node("GlobalAveragePool", reals),
        "down columns": lambda: g.node("ReduceMean", reals, [0]),
        "window": lambda: g.node("AveragePool", reals, kernel_shape=[3000, 3000]),
    }[form]()
    plan = commands.compile(g.model(g.quantize(mean, 1, 0)))
    assert arithmetic_of(commands.info(plan)) in ("IntegerMean", "IntegerAveragePool")
    expected = np.rint(x.mean(0) if form == "down columns" else [x.mean()])
    np.testing.assert_array_equal(commands.run(plan, g.inputs, *target)[0].ravel(), expected)
