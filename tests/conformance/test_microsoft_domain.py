"""The operators that onnxruntime's optimizer leaves in files."""

import pytest

from conformance import split_gelu
from harness.compare import assert_all_close
from harness.single_node import MicrosoftNode, numbers

X = numbers(2, 3, 19) / 16
ROW = numbers(19) / 16
CONV = [numbers(1, 2, 5, 5) / 16, numbers(3, 2, 3, 3) / 16, numbers(3)]

VALID = [
    MicrosoftNode("Gelu", [X]),
    MicrosoftNode("BiasGelu", [X, ROW]),
    MicrosoftNode("FastGelu", [X, ROW]),
    MicrosoftNode("QuickGelu", [X]),
    MicrosoftNode("FusedConv", [*CONV, numbers(1, 3, 3, 3)], {"activation": "Relu"}),
    MicrosoftNode("FusedConv", CONV, {"activation": "HardSigmoid", "activation_params": [0.02, 0.4]}),
    MicrosoftNode(
        "FusedGemm", [X[0], X[1]], {"transB": 1, "activation": "LeakyRelu", "activation_alpha": 0.2}
    ),
    MicrosoftNode("FusedMatMul", [X, X], {"transA": 1, "alpha": 0.5}),
    MicrosoftNode("FusedMatMul", [X, numbers(5, 3, 19)], {"transBatchA": 1, "transBatchB": 1, "transB": 1}),
    MicrosoftNode("SkipLayerNormalization", [X, X * X, ROW, -ROW, ROW * 2]),
]


@pytest.mark.parametrize("node", VALID, ids=str)
def test_it_matches_onnxruntime(commands, node):
    node.check(commands)


@pytest.mark.parametrize("columns", [1, 19, 5000])
def test_bias_split_gelu_follows_its_definition(commands, columns):
    model, inputs, expected = split_gelu.example(columns)
    plan = commands.compile(model)
    assert_all_close(commands.run(plan, inputs, "--threads", 3), expected)
    profile = commands.onnxrun(plan, *commands.input_flags(inputs), "--profile", "--runs", 1)
    assert "split gate" in profile.stdout


def test_bias_split_gelu_refuses_columns_that_do_not_pair(commands):
    for inputs, words in [([X, ROW], "an even number"), ([X[..., :18], ROW[:8]], "one number for each")]:
        assert all(words in message for message in MicrosoftNode("BiasSplitGelu", inputs).refusals(commands))
