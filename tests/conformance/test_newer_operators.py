"""What opsets 27 to 29 brought, at sizes and values that ONNX's node tests lack.

ONNX's evaluator gives the expected values, since onnxruntime has few of these.
"""

import numpy as np
import pytest
from onnx import TensorProto, helper, numpy_helper
from onnx.reference import ReferenceEvaluator
from onnx.reference.ops.op_dequantize_packed import GGUF_BLOCK_SIZES, GGUF_FORMATS

from harness.commands import ROOT
from harness.compare import assert_all_close
from harness.models import noise
from harness.single_node import SingleNode, ints, numbers


def newest(operator, inputs, **attributes):
    return SingleNode(operator, inputs, attributes, opset=29)


def evaluated(node):
    model, inputs = node.model("dynamic")
    with np.errstate(all="ignore"):
        return ReferenceEvaluator(model).run(
            None, {v.name: a for v, a in zip(model.graph.input, inputs, strict=True)}
        )


def codes(*shape, radix=256, dtype=np.uint8):
    return numbers(*shape, dtype=dtype, low=0, high=radix)


BIG = np.iinfo(np.int64).max
REPEATS = numbers(40, 3, dtype=np.int64, low=-2, high=4)
VALID = [
    newest("Gemm", [noise(2, 5, 3), noise(4, 5), noise(3, 1)], transA=1, transB=1, alpha=0.5, beta=2.0),
    newest("Gemm", [noise(5), noise(5, 4), noise(4)], transA=1),
    newest("GeGLU", [noise(3, 70) * 4, noise(3, 70)], approximate="tanh"),
    newest("SwiGLU", [noise(3, 70) * 4, noise(3, 70)], alpha=0.5),
    newest("LogCumSumExp", [noise(3, 70, 2) * 500], axis=-2),
    newest("HammingWindow", [np.array(33)], alpha=0.6, beta=0.3, periodic=0),
    newest("MeanVarianceNormalization", [noise(2, 3, 4, 5)], axes=[-1, 1], epsilon=0.5),
    newest("SpaceToDepth", [noise(2, 3, 6, 9)], blocksize=3, mode="CRD"),
    newest("ScatterElements", [noise(5, 3), REPEATS, noise(40, 3)], reduction="mean"),
    newest(
        "ScatterND",
        [
            numbers(5, 2, dtype=np.int8),
            REPEATS[:, :1].astype(np.int32),
            numbers(40, 2, dtype=np.int8, low=-128),
        ],
        reduction="mean",
    ),
    newest(
        "ScatterND", [ints(BIG, -BIG), ints([0], [1], [0]), ints(BIG, 1 - BIG, BIG - 1)], reduction="mean"
    ),
    newest(
        "Pack", [codes(2, 11, 3, radix=7)], radix=7, group_size=22, axis=1, output_type=TensorProto.UINT32
    ),
    newest("Pack", [codes(37, 2, radix=128)], bits=7, axis=0),
    newest("Unpack", [codes(3, 6, 2, radix=1 << 32, dtype=np.uint32), np.array(29)], bits=6, axis=-2),
    newest("Unpack", [codes(2, 3, radix=243), np.array(13)], radix=3, group_size=5),
    *(
        newest(
            "GroupedMatMul",
            [noise(rows, 37), noise(5, *sizes), codes(rows, 2, radix=4, dtype=np.int32), noise(5, 150)],
            transB=turned,
        )
        for rows in (1, 4, 130)
        for turned, sizes in enumerate([(37, 150), (150, 37)])
    ),
]


@pytest.mark.parametrize("node", VALID, ids=str)
def test_it_matches_the_evaluator(commands, node):
    node.check(commands, evaluated(node))


@pytest.mark.parametrize(
    ("node", "cause"),
    [
        (newest("GroupedMatMul", [noise(1, 3), noise(2, 3, 4), ints([2])]), "out of range"),
        (newest("GroupedMatMul", [noise(1, 3), noise(2, 3, 4), ints([-1])]), "out of range"),
        (newest("GroupedMatMul", [noise(1, 3), noise(2, 4, 3), ints([0])]), "inner sizes"),
        (newest("Pack", [np.array([1, 8], np.uint8)], bits=3), "not below the radix"),
        (newest("Pack", [codes(4)], radix=256, group_size=8), "63 bits"),
        (newest("Pack", [codes(4)], bits=8, radix=3), "both bits"),
        (newest("Unpack", [codes(4), np.array(9)], bits=4), "take 5 words"),
        (newest("DequantizePacked", [codes(17)], format="gguf:q4_0", shape=[32]), "takes 18 bytes"),
        (newest("DequantizePacked", [codes(18)], format="gguf:q4_0", shape=[2, 16]), "blocks of 32"),
        (newest("DequantizePacked", [codes(18)], format="q4_0", shape=[32]), "gguf:q4_0"),
        (newest("ScatterND", [np.ones(2, bool), ints([0]), np.ones(1, bool)], reduction="mean"), "bool"),
    ],
    ids=str,
)
def test_bad_operands_are_refused_by_cause(commands, node, cause):
    for message in node.refusals(commands):
        assert cause in message


@pytest.mark.parametrize("name", GGUF_FORMATS)
def test_each_packed_format_gives_the_very_floats(commands, name):
    """Random blocks, enough of them to reach nearly every entry of a codebook."""
    elements, size = GGUF_BLOCK_SIZES[GGUF_FORMATS[name]]
    blocks = 400 if name.startswith("gguf:iq1") else 150
    node = newest("DequantizePacked", [codes(blocks * size)], format=name, shape=[blocks, elements])
    np.testing.assert_array_equal(node.run(commands, "static")[0], evaluated(node)[0], strict=True)


def test_packed_weights_make_a_layer(commands):
    blocks = codes(400 * 8, 18)
    blocks[:, :2] = np.array([0.01], np.float16).view(np.uint8)
    nodes = [
        helper.make_node("DequantizePacked", ["packed"], ["w"], format="gguf:q4_0", shape=[400, 256]),
        helper.make_node("Gemm", ["x", "w"], ["y"], transB=1),
    ]
    declared = [helper.make_tensor_value_info("x", TensorProto.FLOAT, [2, 3, 256])]
    results = [helper.make_empty_tensor_value_info("y")]
    model = helper.make_model(
        helper.make_graph(nodes, "g", declared, results, [numpy_helper.from_array(blocks.ravel(), "packed")])
    )
    plan, x = commands.compile(model), noise(2, 3, 256)
    assert_all_close(commands.run(plan, [x]), ReferenceEvaluator(model).run(None, {"x": x}))
    assert [step["op"] for step in commands.info(plan)["steps"]] == ["Linear"]


@pytest.mark.parametrize(("operator", "function"), [("Expm1", np.expm1), ("Log1p", np.log1p)])
@pytest.mark.parametrize("target", ["cpu", "gles"])
@pytest.mark.usefixtures("private_gpu_caches")
def test_small_numbers_keep_their_digits(commands, operator, function, target):
    x = np.concatenate([np.geomspace(1e-30, 50, 200), -np.geomspace(1e-30, 0.99, 200)]).astype(np.float32)
    model, inputs = newest(operator, [x]).model("static")
    (y,) = commands.run(commands.compile(model), inputs, "--target", target, "--no-fallback")
    np.testing.assert_allclose(y, function(x), rtol=1e-6 if target == "cpu" else 1e-4)


def test_a_modulus_of_zero_has_the_divisors_sign(commands):
    a, b = np.array([[4, -4, 0, -0.0], [-2, 2, -3, 3]], np.float32)
    (y,) = newest("Mod", [a, b]).run(commands, "dynamic")
    np.testing.assert_array_equal(np.signbit(y), np.signbit(np.mod(a, b)))


@pytest.mark.parametrize("level", ["-O0", "-O1"])
@pytest.mark.parametrize("name", ["opset-newer-than-26", "attention-window-attributes"])
def test_a_case_of_a_newer_form(commands, name, level):
    commands.check_case(ROOT / "tests/cases/forms" / name, [level])
