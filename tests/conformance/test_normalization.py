"""Normalizations with the meanings of older opsets, in other types, and far from zero."""

import numpy as np
import pytest

from harness.single_node import SingleNode, numbers

X = numbers(2, 6, 5, 19)
CHANNELS = [numbers(6), numbers(6, low=1)]

VALID = [
    *(
        SingleNode(operator, [X / 9], {"axis": 2}, opset=11)
        for operator in ["Softmax", "LogSoftmax", "Hardmax"]
    ),
    SingleNode("BatchNormalization", [X, *[numbers(6, 5, 19, low=1)] * 4], {"spatial": 0}, opset=7),
    SingleNode("BatchNormalization", [X[:, :, 0, 0], *CHANNELS, *CHANNELS]),
    SingleNode("BatchNormalization", [numbers(7), *[numbers(1, low=1)] * 4]),
    SingleNode("LayerNormalization", [X + 1000, numbers(19)]),
    SingleNode("LayerNormalization", [X, numbers(5, 19), numbers(5, 19, low=0)], {"axis": 2}),
    SingleNode("LayerNormalization", [X, numbers(2, 1, 1, 19), numbers(6, 5, 19)]),
    SingleNode("LayerNormalization", [X.astype(np.float16), numbers(19, dtype=np.float16)], outputs=3),
    SingleNode("RMSNormalization", [X, numbers(19)], opset=23),
    SingleNode("InstanceNormalization", [X + 1000, *CHANNELS]),
    SingleNode("InstanceNormalization", [X[:, :, 0], *CHANNELS], {"epsilon": 9.0}),
    SingleNode("GroupNormalization", [X, *CHANNELS], {"num_groups": 2}),
    SingleNode("LRN", [X], {"size": 3, "alpha": 0.1, "beta": 0.6, "bias": 2.0}),
    SingleNode("LpNormalization", [X * (numbers(2, 1, 5, 19) > 0)], {"axis": 1, "p": 1}),
    SingleNode("MeanVarianceNormalization", [X], {"axes": [1, 3]}, opset=13),
]


@pytest.mark.parametrize("node", VALID, ids=str)
def test_it_matches_onnxruntime(commands, node):
    node.check(commands)


def test_opset_18_scales_each_group(commands):
    scale, bias = numbers(3), numbers(3, low=0)
    groups = X.reshape(2, 3, -1)
    normalized = (groups - groups.mean(2, keepdims=True)) / groups.std(2, keepdims=True)
    expected = (normalized * scale[:, None] + bias[:, None]).reshape(X.shape)
    SingleNode("GroupNormalization", [X, scale, bias], {"num_groups": 3}, opset=18).check(
        commands, [expected]
    )


@pytest.mark.parametrize(
    ("node", "cause"),
    [
        (SingleNode("BatchNormalization", [X, *CHANNELS, numbers(5), numbers(6)]), "5 values for 6 channels"),
        (SingleNode("LayerNormalization", [X, numbers(18)]), "does not broadcast"),
        (SingleNode("GroupNormalization", [X, *CHANNELS], {"num_groups": 4}), "do not divide into 4 groups"),
        (SingleNode("LRN", [X]), "size is 0"),
        (SingleNode("Softmax", [X], {"axis": 4}), "axis 4"),
    ],
    ids=str,
)
def test_it_is_refused(commands, node, cause):
    for message in node.refusals(commands):
        assert cause in message
