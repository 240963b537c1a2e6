"""The operators that take bytes themselves, with constant scales as quantizers write them."""

import numpy as np
import pytest

from harness.compare import assert_all_close
from harness.oracle import Oracle
from harness.qdq_graph import QdqGraph, arithmetic_of, assert_same_but_for_ties

MICROSOFT = {"domain": "com.microsoft"}
LEVELS = pytest.mark.parametrize("flags", [[], ["-O0"]], ids=["optimized", "O0"])


def operand(g, *shape, scale=0.0213, zero_point=121):
    return [g.feed(g.any_bytes(*shape)), *g.numbers(scale, zero_point)]


def weights(g, *shape, channels=None):
    """Unsigned, since onnxruntime's sums with signed weights saturate on some processors."""
    count = () if channels is None else (channels,)
    scales = np.asarray(g.random.uniform(0.001, 0.003, count), np.float32)
    return [g.any_bytes(*shape, dtype=np.uint8), scales, np.full(count, 117, np.uint8)]


def sums(g, count):
    return g.random.integers(-40000, 40000, count).astype(np.int32)


def qlinear_conv(g):
    inputs = [
        *operand(g, 2, 6, 9, 8),
        *weights(g, 20, 3, 3, 3, channels=20),
        *g.numbers(0.0313, 99),
        sums(g, 20),
    ]
    return g.node("QLinearConv", *inputs, group=2, pads=[1, 0, 2, 1])


def qlinear_matmul(g):
    return g.node(
        "QLinearMatMul", *operand(g, 2, 9, 70), *weights(g, 70, 33, channels=33), *g.numbers(0.05, 99)
    )


def qlinear_matmul_of_activations(g):
    return g.node("QLinearMatMul", *operand(g, 2, 9, 30), *operand(g, 2, 30, 17), *g.numbers(0.31, 99))


def conv_integer(g):
    filters, _, zero = weights(g, 18, 5, 3, 3)
    return g.node(
        "ConvInteger", g.feed(g.any_bytes(1, 5, 7, 7)), filters, g.feed(g.any_bytes()), zero, pads=[1] * 4
    )


def matmul_integer(g):
    return g.node("MatMulInteger", g.feed(g.any_bytes(3, 5, 300)), g.any_bytes(300, 21), "", g.any_bytes(21))


def matmul_integer_of_activations(g):
    return g.node(
        "MatMulInteger", *(g.feed(g.any_bytes(*shape)) for shape in ((2, 5, 30), (2, 30, 7), (), ()))
    )


@LEVELS
@pytest.mark.parametrize(
    ("build", "step"),
    [
        (qlinear_conv, "IntegerConv"),
        (qlinear_matmul, "IntegerLinear"),
        (qlinear_matmul_of_activations, "IntegerMatMul"),
        (conv_integer, "IntegerConv"),
        (matmul_integer, "IntegerLinear"),
        (matmul_integer_of_activations, "IntegerMatMul"),
    ],
)
def test_products_are_exact_integer_steps(commands, flags, build, step):
    g = QdqGraph()
    plan = commands.check_model(g.model(build(g)), g.inputs, flags)
    assert arithmetic_of(commands.info(plan)) == step


def binary(op):
    return lambda g: g.node(
        op,
        *operand(g, 3, 7, 40),
        *operand(g, 7, 40, scale=0.00917, zero_point=60),
        *g.numbers(0.0371, 99),
        **MICROSOFT,
    )


def unary(op, *shape, output=(0.01171, 99), **attributes):
    return lambda g: g.node(op, *operand(g, *shape), *g.numbers(*output), **attributes, **MICROSOFT)


def concat(g):
    parts = [*operand(g, 2, 3, 50), *operand(g, 2, 4, 50, scale=0.00917, zero_point=60)]
    return g.node("QLinearConcat", *g.numbers(0.0213, 121), *parts, axis=1, **MICROSOFT)


def gemm(g):
    inputs = [*operand(g, 40, 9), *weights(g, 30, 40, channels=30), sums(g, 30), *g.numbers(0.0313, 99)]
    return g.node("QGemm", *inputs, transA=1, transB=1, alpha=0.75, **MICROSOFT)


POOL = {"kernel_shape": [3, 2], "pads": [1, 0, 1, 1]}
OVERHANGING = [
    {"kernel_shape": [3, 2], "strides": [2, 2], "count_include_pad": 1},
    {"kernel_shape": [3, 4], "strides": [2, 3], "pads": [1, 1, 1, 2], "count_include_pad": 1},
    {"kernel_shape": [2, 2], "strides": [3, 2], "pads": [1, 1, 1, 1], "count_include_pad": 1},
    {"kernel_shape": [3, 4], "strides": [2, 3], "pads": [1, 1, 1, 2], "count_include_pad": 0},
]


@LEVELS
@pytest.mark.parametrize(
    ("build", "steps"),
    [
        (binary("QLinearAdd"), "IntegerAdd"),
        (binary("QLinearMul"), "IntegerMul"),
        (concat, "Requantize Concat"),
        (gemm, "IntegerLinear"),
        (unary("QLinearAveragePool", 1, 6, 7, 9, **POOL), "IntegerAveragePool"),
        (unary("QLinearAveragePool", 1, 7, 9, 6, channels_last=1, **POOL), "IntegerAveragePool"),
        *(
            (unary("QLinearAveragePool", 2, 6, 8, 9, ceil_mode=1, **window), "IntegerAveragePool")
            for window in OVERHANGING
        ),
        (unary("QLinearGlobalAveragePool", 2, 70, 3, 3), "IntegerMean"),
        (unary("QLinearGlobalAveragePool", 2, 3, 3, 70, channels_last=1), "IntegerMean"),
        (unary("QLinearLeakyRelu", 999, alpha=0.2), "Lookup"),
        (unary("QLinearSigmoid", 999, output=(1 / 256, 0)), "Lookup"),
        (unary("QLinearSoftmax", 9, 4, 5, output=(1 / 256, 0), opset=13, axis=1), "IntegerSoftmax"),
        (unary("QLinearSoftmax", 9, 4, 5, output=(1 / 256, 0), opset=11, axis=1), "IntegerSoftmax"),
    ],
)
def test_microsofts_operators_match_onnxruntime(commands, flags, build, steps):
    g = QdqGraph()
    model = g.model(build(g))
    plan = commands.compile(model, *flags)
    assert_same_but_for_ties(commands.run(plan, g.inputs)[0], Oracle(model).run(g.inputs)[0])
    if not flags:
        assert arithmetic_of(commands.info(plan)) == steps


def test_qlinear_where_matches_onnxruntime(commands):
    g = QdqGraph()
    sides = [*operand(g, 300), *operand(g, 300, scale=0.00917)]
    y = g.node("QLinearWhere", g.feed(g.floats(300) > 0), *sides, *g.numbers(0.0313, 99), **MICROSOFT)
    model = g.model(y)
    assert_same_but_for_ties(
        commands.run(commands.compile(model), g.inputs)[0], Oracle(model).run(g.inputs)[0]
    )


def spelled_out(g, x, matrix, scales, zeros, bias):
    bytes_, scale, zero = g.nodes("DynamicQuantizeLinear", 3, x)
    products = g.node("Cast", g.node("MatMulInteger", bytes_, matrix, zero, zeros), to=1)
    return g.node("Add", bias, g.node("Mul", products, g.node("Mul", scale, scales)))


def to_float(g, x, matrix, scales, zeros, bias):
    bytes_, scale, zero = g.nodes("DynamicQuantizeLinear", 3, x)
    return g.node("MatMulIntegerToFloat", bytes_, matrix, scale, scales, zero, zeros, bias, **MICROSOFT)


def in_one_node(g, *inputs):
    return g.node("DynamicQuantizeMatMul", *inputs, **MICROSOFT)


@pytest.mark.parametrize("channels", [None, 35])
@pytest.mark.parametrize("build", [spelled_out, to_float, in_one_node])
def test_a_product_quantized_during_the_run_is_one_integer_step(commands, build, channels):
    g = QdqGraph()
    model = g.model(
        build(g, g.feed(g.floats(2, 6, 90)), *weights(g, 90, 35, channels=channels), g.floats(35))
    )
    plan = commands.check_model(model, g.inputs)
    assert arithmetic_of(commands.info(plan)) == "DynamicQuantize IntegerLinear"
    assert_all_close(commands.run(commands.compile(model, "-O0"), g.inputs), commands.run(plan, g.inputs))
