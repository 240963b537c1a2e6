"""Convolutions, pools and products in forms that ONNX's own tests leave out."""

import numpy as np
import pytest

from harness.single_node import SingleNode, ints, numbers

IMAGE = numbers(2, 4, 9, 7)
FILTERS = numbers(6, 2, 3, 2)
SPREADERS = numbers(4, 3, 3, 2)

VALID = [
    SingleNode("Conv", [IMAGE, FILTERS, numbers(6)], {"group": 2, "dilations": [2, 1], "pads": [3, 0, 1, 4]}),
    SingleNode("Conv", [IMAGE, FILTERS], {"group": 2, "strides": [2, 3], "auto_pad": "SAME_LOWER"}),
    SingleNode("Conv", [IMAGE, FILTERS], {"group": 2, "auto_pad": ""}, opset=7),
    SingleNode("Conv", [numbers(1, 2, 4, 5, 6), numbers(3, 2, 2, 3, 1)], {"strides": [1, 2, 2]}),
    SingleNode("Conv", [numbers(0, 2, 9), numbers(3, 2, 4)]),
    SingleNode("ConvTranspose", [IMAGE, SPREADERS, numbers(6)], {"group": 2, "strides": [2, 3]}),
    SingleNode("ConvTranspose", [IMAGE, SPREADERS], {"strides": [2, 2], "auto_pad": "SAME_LOWER"}),
    SingleNode("ConvTranspose", [IMAGE, SPREADERS], {"strides": [2, 2], "output_shape": [16, 13]}),
    SingleNode("ConvTranspose", [numbers(1, 2, 5), numbers(2, 1, 3)], {"dilations": [2], "pads": [1, 3]}),
    *(
        SingleNode(operator, [IMAGE], {"kernel_shape": [3, 2], "strides": [2, 2], **more}, opset=22)
        for operator in ["MaxPool", "AveragePool", "LpPool"]
        for more in [
            {"ceil_mode": 1, "pads": [1, 1, 1, 1]},
            {"auto_pad": "SAME_UPPER"},
            {"dilations": [2, 3]},
        ]
    ),
    SingleNode("MaxPool", [IMAGE], {"kernel_shape": [2, 3], "storage_order": 1}, outputs=2),
    SingleNode("MaxPool", [IMAGE.astype(np.int8)], {"kernel_shape": [2, 2], "pads": [1, 1, 1, 1]}),
    SingleNode("MaxUnpool", [numbers(1, 1, 2), ints([[1, 4]]), ints(1, 1, 5)], {"kernel_shape": [2]}),
    SingleNode(
        "MaxUnpool",
        [numbers(1, 1, 2, 2), ints([[[6, 8], [16, 18]]]), ints(1, 1, 5, 5)],
        {"kernel_shape": [2, 2], "strides": [2, 2]},
    ),
    SingleNode("Col2Im", [numbers(2, 12, 8), ints(5, 4), ints(2, 3)], {"pads": [0, 0, 0, 0]}),
    SingleNode("MatMul", [numbers(5), numbers(2, 5, 11)]),
    SingleNode("MatMul", [numbers(2, 1, 3, 5, dtype=np.int64) << 40, numbers(4, 5, 9, dtype=np.int64)]),
    SingleNode("MatMul", [numbers(3, 0), numbers(0, 4)]),
    SingleNode(
        "Gemm", [numbers(5, 3), numbers(9, 5), numbers(3, 1)], {"transA": 1, "transB": 1, "beta": 2.0}
    ),
    SingleNode("Det", [numbers(3, 5, 5)]),
]


@pytest.mark.parametrize("node", VALID, ids=str)
def test_it_matches_onnxruntime(commands, node):
    node.check(commands)


@pytest.mark.parametrize(
    ("node", "cause"),
    [
        (SingleNode("Conv", [IMAGE, FILTERS]), "has 4 channels, but the weights expect 2"),
        (SingleNode("Conv", [IMAGE, FILTERS, numbers(5)], {"group": 2}), "5 values for 6 output channels"),
        (SingleNode("Conv", [IMAGE, FILTERS], {"group": 0}), "group is 0"),
        (SingleNode("Conv", [IMAGE, FILTERS], {"group": 2, "strides": [1, 0]}), "strides holds 0"),
        (SingleNode("Conv", [IMAGE, FILTERS], {"group": 2, "pads": [1, 1]}), "pads has 2 entries"),
        (SingleNode("Conv", [IMAGE, FILTERS], {"group": 2, "dilations": [9, 1]}), "does not fit"),
        (SingleNode("MaxPool", [IMAGE], {"kernel_shape": [2]}), "expected rank 3"),
        (SingleNode("MaxUnpool", [numbers(1, 1, 2), ints([[1, 40]])], {"kernel_shape": [2]}), "40"),
        (SingleNode("Col2Im", [numbers(1, 6, 7), ints(5, 4), ints(2, 3)]), "has 7 blocks"),
        (SingleNode("MatMul", [numbers(2, 3), numbers(4, 5)]), "inner sizes 3 and 4"),
    ],
    ids=str,
)
def test_it_is_refused(commands, node, cause):
    for message in node.refusals(commands):
        assert cause in message
