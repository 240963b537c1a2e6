"""Reductions over every pattern of axes, in other types, and over nothing."""

import numpy as np
import pytest

from harness.single_node import SingleNode, ints, numbers

KINDS = ["Sum", "Mean", "Max", "Min", "Prod", "L1", "L2", "SumSquare", "LogSum", "LogSumExp"]
X = numbers(3, 1, 4, 5, 19, low=90, high=110) / np.float32(100)
WHOLE = numbers(3, 4, 5, dtype=np.int64, low=-9, high=9)

VALID = [
    *(
        SingleNode(f"Reduce{kind}", [X, ints(*axes)], {"keepdims": len(axes) % 2})
        for kind in KINDS
        for axes in [(-1,), (1,), (0, 3), (0, 2, 4)]
    ),
    *(SingleNode(f"Reduce{kind}", [WHOLE, ints(1)]) for kind in KINDS[:8]),
    *(SingleNode(f"Reduce{kind}", [numbers(2, 0, 3), ints(1)]) for kind in ["Sum", "Max", "Min", "Prod"]),
    SingleNode("ReduceMax", [numbers(5, 300, 150)], {"axes": [1]}, opset=7),
    SingleNode("ReduceL2", [numbers(5, 300, 150)], {"axes": [0, 2]}, opset=11),
    SingleNode("ReduceMean", [X.astype(np.float64)], {"keepdims": 0}, opset=13),
    SingleNode("ReduceMin", [WHOLE.astype(np.uint8), ints(0)]),
    SingleNode("ReduceSum", [numbers()]),
    SingleNode("ReduceSum", [X, ints()], {"noop_with_empty_axes": 1}),
    SingleNode("ReduceLogSumExp", [numbers(4, 30) * 100, ints(1)]),
    SingleNode("GlobalMaxPool", [X], opset=7),
    SingleNode("GlobalAveragePool", [numbers(2, 3, 7)]),
    SingleNode("GlobalLpPool", [numbers(2, 3, 4, 5)], {"p": 3}),
    SingleNode("CumSum", [WHOLE, np.array(-2, np.int32)], {"exclusive": 1, "reverse": 1}),
    SingleNode("CumSum", [X, ints(0)], opset=11),
]


@pytest.mark.parametrize("node", VALID, ids=str)
def test_it_matches_onnxruntime(commands, node):
    node.check(commands)


def test_large_integers_stay_exact(commands):
    x = WHOLE + (1 << 60)
    SingleNode("ReduceSum", [x, ints(0)]).check(commands, [x.sum(0, keepdims=True)])


def test_log_sum_exp_passes_infinities_on(commands):
    x = np.array([[-np.inf, -np.inf], [-np.inf, 1], [np.inf, 1]], np.float32)
    expected = np.logaddexp.reduce(x, axis=1)
    SingleNode("ReduceLogSumExp", [x, ints(1)], {"keepdims": 0}).check(commands, [expected])
    SingleNode("ReduceLogSumExp", [x.T.copy(), ints(0)], {"keepdims": 0}).check(commands, [expected])


@pytest.mark.parametrize("operator", ["ReduceSum", "CumSum"])
def test_an_axis_out_of_range_is_refused(commands, operator):
    for message in SingleNode(operator, [X, ints(5)]).refusals(commands):
        assert "axis 5" in message
