"""Operators that move elements: old opsets, every width, empty tensors and bad parameters."""

import numpy as np
import pytest

from harness.single_node import SingleNode, ints, numbers

MAX, MIN = np.iinfo(np.int64).max, np.iinfo(np.int64).min
X = numbers(2, 3, 4)
EMPTY = numbers(0, 3, 4)
LARGE = numbers(3, 70, 250)  # Enough for several threads.
WIDTHS = [np.uint8, np.float16, np.int32, np.float64]

VALID = [
    SingleNode("Reshape", [X, ints(0, -1)], opset=7),
    SingleNode("Reshape", [numbers(1, 1), ints()]),
    SingleNode("Reshape", [EMPTY, ints(3, 0)], {"allowzero": 1}),
    SingleNode("Flatten", [X], {"axis": 3}, opset=9),
    SingleNode("Flatten", [EMPTY], {"axis": -1}),
    SingleNode("Squeeze", [numbers(1, 3, 1)], opset=7),
    SingleNode("Squeeze", [numbers(1, 3, 1)], {"axes": [-1]}, opset=11),
    SingleNode("Unsqueeze", [X], {"axes": [4, 0]}, opset=7),
    SingleNode("Unsqueeze", [numbers(), ints(-1, 0)]),
    SingleNode("Shape", [X], {"start": -9, "end": -1}),
    SingleNode("Shape", [numbers()]),
    SingleNode("Size", [EMPTY]),
    SingleNode("Size", [numbers()]),
    SingleNode("Concat", [numbers(2, 0, 4), X, X], {"axis": -2}),
    SingleNode("Split", [X], {"axis": 2, "split": [1, 0, 3]}, opset=11, outputs=3),
    SingleNode("Split", [numbers(2, 7)], {"axis": 1, "num_outputs": 3}, outputs=3),
    SingleNode("Slice", [X], {"starts": [1, -3], "ends": [MAX, -1], "axes": [1, 2]}, opset=9),
    SingleNode("Slice", [X, ints(-1, 9), ints(MIN, 0), ints(1, 2), ints(-1, -2)]),
    SingleNode("Slice", [X, ints(1), ints(MAX), ints(1), ints(1 << 40)]),
    SingleNode("Slice", [X, ints(3), ints(1), ints(2)]),
    SingleNode("Slice", [LARGE, ints(1, 1), ints(69, MAX), ints(1, 2)]),
    SingleNode("Pad", [X], {"pads": [0, 1, 2, 1, 0, 3], "value": 1.5}, opset=7),
    SingleNode("Pad", [EMPTY, ints(1, 0, 0, 1, 0, 0), numbers()]),
    SingleNode("Pad", [X, ints(0, -1, 2, 0, 1, -2)]),
    SingleNode("Pad", [X, ints(-1, 2), None, ints(-1)], {"mode": "reflect"}),
    SingleNode("Pad", [LARGE, ints(1, 0, 9, 0, 3, 9), numbers()]),
    SingleNode("Expand", [numbers(3, 1), ints(2, 1, 0)]),
    SingleNode("Expand", [numbers(), ints(300, 301)]),
    SingleNode("Tile", [X, ints(1, 0, 2)]),
    SingleNode("Tile", [numbers(*[2] * 7), ints(*[2] * 7)]),
    SingleNode("DepthToSpace", [numbers(2, 18, 2, 3)], {"blocksize": 3}, opset=7),
    SingleNode("DepthToSpace", [numbers(2, 8, 2, 3, dtype=np.uint8)], {"blocksize": 2, "mode": "CRD"}),
    SingleNode("SpaceToDepth", [numbers(2, 2, 6, 9)], {"blocksize": 3}),
    SingleNode("CenterCropPad", [numbers(4, 7, 3), ints(4, 7)], {"axes": [1, 0]}),
    SingleNode("ReverseSequence", [X, ints(2, 3)], {"batch_axis": 0, "time_axis": 1}),
    SingleNode("Trilu", [X, np.array(-1)], {"upper": 0}),
]
for dtype in WIDTHS:
    VALID += [
        SingleNode("Transpose", [numbers(2, 3, 4, 5, dtype=dtype)], {"perm": [2, 0, 3, 1]}),
        SingleNode("Expand", [numbers(3, 1, 1, dtype=dtype), ints(2, 1, 2, 19)]),
        SingleNode("Tile", [numbers(2, 1, 3, dtype=dtype), ints(3, 7, 5)]),
        SingleNode("Slice", [numbers(4, 9, dtype=dtype), ints(1, 1), ints(3, 8)]),
    ]


@pytest.mark.parametrize("node", VALID, ids=str)
def test_it_matches_onnxruntime(commands, node):
    node.check(commands)


@pytest.mark.parametrize("mode", ["reflect", "edge", "wrap"])
@pytest.mark.parametrize("shape", [(1, 2, 3), (4, 5, 6)])
def test_pads_may_be_wider_than_the_input(commands, mode, shape):
    x = numbers(*shape, dtype=np.int16)
    expected = np.pad(x, [(2, 0), (1, 13), (17, 4)], mode)
    SingleNode("Pad", [x, ints(2, 1, 17, 0, 13, 4)], {"mode": mode}).check(commands, [expected])


def test_an_empty_batch_reshapes_like_any_other(commands):
    SingleNode("Reshape", [EMPTY, ints(0, -1)]).check(commands, [EMPTY.reshape(0, 12)])


@pytest.mark.parametrize(
    ("node", "cause"),
    [
        (SingleNode("Reshape", [X, ints(5, -1)]), "cannot reshape"),
        (SingleNode("Reshape", [X, ints(-1, -1)]), "more than once"),
        (SingleNode("Reshape", [X, ints(1 << 62, 1 << 62)]), "too large"),
        (SingleNode("Squeeze", [X, ints(1)]), "cannot squeeze"),
        (SingleNode("Unsqueeze", [X, ints(1, -4)]), "twice"),
        (SingleNode("Transpose", [X], {"perm": [0, 1, 1]}), "twice"),
        (SingleNode("Concat", [X, numbers(2, 2, 2)], {"axis": 1}), "differ"),
        (SingleNode("Split", [X, ints(1, 2)], {"axis": 2}, outputs=2), "add up to 3"),
        (SingleNode("Split", [X, ints(5, -1)], {"axis": 2}, outputs=2), "length -1"),
        (SingleNode("Slice", [X, ints(0), ints(1), ints(0), ints(0)]), "step is 0"),
        (SingleNode("Pad", [X, ints(1, 1)]), "2 pads are given for 3 axes"),
        (SingleNode("Pad", [X, ints(0, -2, 0, 0, -2, 0)]), "crop more"),
        (SingleNode("Pad", [EMPTY, ints(1, 0, 0, 0, 0, 0)], {"mode": "edge"}), "empty axis"),
        (SingleNode("Expand", [X, ints(-1, 3, 4)]), "holds -1"),
        (SingleNode("Tile", [X, ints(2)]), "1 repeats are given for 3 axes"),
        (SingleNode("ReverseSequence", [X, ints(1, 2, 3)]), "sequence length is 3"),
    ],
    ids=str,
)
def test_bad_parameters_are_refused_by_cause(commands, node, cause):
    for message in node.refusals(commands):
        assert cause in message
