"""The quantization operators on their own. Integer outputs must be exactly onnxruntime's."""

import numpy as np
import pytest

from harness.single_node import SingleNode, numbers


def octets(*shape, dtype=np.uint8):
    return numbers(*shape, dtype=dtype, low=0, high=256)


def scales(*shape):
    return np.asarray(numbers(*shape, low=1, high=9) / 64, np.float32)


HALVES = numbers(2, 5, 3, low=-900, high=900) / np.float32(128)
WINDOW = {"pads": [1, 0, 2, 1], "strides": [1, 2], "group": 2}
IMAGE = [octets(2, 4, 5, 6), scales(), octets()]
FILTERS = [octets(6, 2, 3, 3), scales(6), np.full(6, 120, np.uint8)]
RESULT = [np.array(7.3, np.float32), np.array(99, np.uint8)]

VALID = [
    SingleNode("QuantizeLinear", [HALVES, np.array(1 / 64, np.float32)], opset=10),
    SingleNode("QuantizeLinear", [HALVES, scales(3), octets(3, dtype=np.int8)], {"axis": -1}, opset=13),
    SingleNode("QuantizeLinear", [HALVES, scales(2, 3, 3), octets(2, 3, 3)], {"block_size": 2}),
    SingleNode("QuantizeLinear", [HALVES * 900, scales(5), numbers(5, dtype=np.int16)]),
    SingleNode("DequantizeLinear", [octets(7), scales(1), octets(1)], opset=13),
    SingleNode("DequantizeLinear", [numbers(3, 2, dtype=np.int32) << 20, scales(3)], {"axis": 0}),
    SingleNode("DequantizeLinear", [octets(2, 5), scales(2, 2).astype(np.float16)], {"block_size": 3}),
    SingleNode("DynamicQuantizeLinear", [HALVES], outputs=3),
    SingleNode("DynamicQuantizeLinear", [HALVES * 0], outputs=3),
    SingleNode("ConvInteger", [IMAGE[0], FILTERS[0], IMAGE[2], np.array(7, np.uint8)], WINDOW),
    SingleNode("MatMulInteger", [octets(2, 3, 2000), octets(2000, 4), octets(), octets(4)]),
    SingleNode("QLinearConv", [*IMAGE, *FILTERS, *RESULT, numbers(6, dtype=np.int32) * 999], WINDOW),
    SingleNode("QLinearMatMul", [*IMAGE, octets(6, 3), scales(3), octets(3), *RESULT]),
]


@pytest.mark.parametrize("node", VALID, ids=str)
def test_it_matches_onnxruntime(commands, node):
    node.check(commands)


def test_a_product_takes_a_zero_point_for_each_row(commands):
    a, b, zeros = octets(3, 3), octets(3, 3, dtype=np.int8), octets(3)
    expected = (a.astype(np.int32) - zeros[:, None]) @ b.astype(np.int32)
    SingleNode("MatMulInteger", [a, b, zeros]).check(commands, [expected])


@pytest.mark.parametrize(
    ("node", "cause"),
    [
        (SingleNode("QuantizeLinear", [HALVES, scales(4)]), "the scale has shape [4]"),
        (SingleNode("QuantizeLinear", [HALVES, scales(2, 2, 3)], {"block_size": 2}), "the scale has shape"),
        (SingleNode("DequantizeLinear", [octets(2, 5), scales(5), octets(2)]), "the zero point has shape"),
        (SingleNode("DequantizeLinear", [octets(5), scales(), octets(dtype=np.int8)]), "zero point is i8"),
    ],
    ids=str,
)
def test_parameters_that_do_not_fit_are_refused(commands, node, cause):
    for message in node.refusals(commands):
        assert cause in message
