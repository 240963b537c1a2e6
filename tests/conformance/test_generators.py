"""Ranges, one-hot vectors and random numbers."""

import numpy as np
import pytest
from onnx import TensorProto, numpy_helper

from harness.compare import assert_all_close
from harness.oracle import Oracle
from harness.single_node import SingleNode, ints, numbers


def bounds(dtype, *values):
    return [np.array(value, dtype) for value in values]


VALID = [
    SingleNode("Range", bounds(np.int16, 10, -11, -7)),
    SingleNode("Range", bounds(np.int64, 5, 2, 1)),
    SingleNode("Range", bounds(np.int64, 1 << 60, (1 << 60) + 5, 2)),
    SingleNode("Range", bounds(np.float32, 0.1, 1, 0.3)),
    SingleNode("Range", bounds(np.float32, -1, 3.3, 0.1)),
    SingleNode("Range", bounds(np.float32, 3.3, -1, -0.1)),
    SingleNode("ConstantOfShape", [ints(2, 0)], opset=9),
    SingleNode("ConstantOfShape", [ints()], {"value": numpy_helper.from_array(ints(1 << 60))}),
    SingleNode("EyeLike", [numbers(3, 5)], {"k": -1, "dtype": TensorProto.INT64}),
    SingleNode("OneHot", [ints([0, -1], [3, -4]), np.array(3), ints(2, 7)], {"axis": 1}),
    SingleNode("OneHot", [numbers(9, low=0, high=6), np.array([4], np.float32), numbers(2)], opset=9),
]


@pytest.mark.parametrize("node", VALID, ids=str)
def test_it_matches_onnxruntime(commands, node):
    node.check(commands)


@pytest.mark.parametrize(
    ("node", "cause"),
    [
        (SingleNode("Range", bounds(np.int32, 0, 1, 0)), "delta is 0"),
        (SingleNode("Range", bounds(np.float32, 0, np.inf, 1)), "has no end"),
        (SingleNode("OneHot", [ints(0), np.array(3), ints(1)]), "expected two"),
        (SingleNode("Multinomial", [np.full((1, 2), np.nan, np.float32)]), "logit"),
    ],
    ids=str,
)
def test_bad_parameters_are_refused_by_cause(commands, node, cause):
    for message in node.refusals(commands):
        assert cause in message


def test_a_range_of_floats_is_as_long_as_onnxruntimes(commands):
    tenths = np.random.default_rng(0).integers([-30, 1, 1], [30, 60, 8], (30, 3))
    tenths[:, 1] = tenths[:, 0] + tenths[:, 1] * tenths[:, 2]
    model, _ = SingleNode("Range", bounds(np.float32, 0, 1, 1)).model("dynamic")
    plan, oracle = commands.compile(model), Oracle(model)
    for row in tenths:
        inputs = bounds(np.float32, *row / 10)
        assert_all_close(commands.run(plan, inputs), oracle.run(inputs))


COUNT = 100_001
LIKE = np.full(COUNT, 0.25, np.float32)


@pytest.mark.parametrize(
    ("operator", "inputs", "attributes", "mean", "deviation"),
    [
        ("RandomNormal", [], {"shape": [COUNT], "mean": 3.0, "scale": 2.0}, 3, 2),
        ("RandomNormalLike", [LIKE], {}, 0, 1),
        ("RandomUniform", [], {"shape": [COUNT], "low": -1.0, "high": 5.0}, 2, 3**0.5),
        ("RandomUniformLike", [LIKE], {"dtype": TensorProto.FLOAT16}, 0.5, 12**-0.5),
        ("Bernoulli", [LIKE], {}, 0.25, 3**0.5 / 4),
        ("Multinomial", [np.array([[7, -np.inf, 7]], np.float32)], {"sample_size": COUNT}, 1, 1),
    ],
)
def test_random_numbers_have_their_distribution(commands, operator, inputs, attributes, mean, deviation):
    (drawn,) = SingleNode(operator, inputs, attributes | {"seed": 1.0}).run(commands, "dynamic")
    assert drawn.size == COUNT
    assert drawn.astype(float).mean() == pytest.approx(mean, abs=5 * deviation / COUNT**0.5)
    assert drawn.astype(float).std() == pytest.approx(deviation, rel=0.02)


@pytest.mark.parametrize("seed", [{}, {"seed": 0.0}])
def test_each_run_draws_anew_and_a_seed_repeats_a_process(commands, seed):
    model, _ = SingleNode("RandomUniform", [], {"shape": [8]} | seed).model("folded")
    plan = commands.compile(model)
    first, again, second = (commands.run(plan, [], "--runs", runs)[0] for runs in (1, 1, 2))
    assert np.array_equal(first, again) == bool(seed)
    assert not np.array_equal(first, second)
