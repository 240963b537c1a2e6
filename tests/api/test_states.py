"""An executor that keeps a key-value cache gives what onnxruntime gives when it is handed the cache."""

from contextlib import closing

import numpy as np
import onnx.parser
import pytest

from bench.catalog import DEEP_TOLERANCE, case_folder
from harness.cases import Case
from harness.compare import assert_all_close
from harness.oracle import Oracle
from harness.player import Player

# The keys grow without end, and the sums are kept for a window of three. No name says which axis is which.
DECODER = """
    <ir_version: 10, opset_import: ["": 21]>
    decoder (float[?, ?, 4] x, float[?, 2, ?, 2] keys, float[?, ?] sums)
        => (float[] scores, float[] all_keys, float[] last_sums)
    <int64[4] heads = {0, 0, 2, 2}, int64[1] back = {-3}, int64[1] end = {1000}, int64[1] one = {1},
     int64[1] two = {2}> {
        split = Reshape(x, heads)
        fresh = Transpose<perm = [0, 2, 1, 3]>(split)
        all_keys = Concat<axis = 2>(keys, fresh)
        scores = Einsum<equation = "bhqd,bhkd->bhqk">(fresh, all_keys)
        sum = ReduceSum<keepdims = 0>(x, two)
        all_sums = Concat<axis = 1>(sums, sum)
        last_sums = Slice(all_sums, back, end, one)
    }
"""


@pytest.mark.parametrize("batch", [1, 3])
def test_caches_start_empty_with_the_batch_of_the_input(commands, batch):
    model = onnx.parser.parse_model(DECODER)
    oracle = Oracle(model)
    caches = [np.zeros((batch, 2, 0, 2), np.float32), np.zeros((batch, 0), np.float32)]
    with closing(Player(commands, threads=2)) as player:
        player.open(commands.compile(model, "--state", "all_keys=keys", "--state", "last_sums=sums"))
        for seed, tokens in enumerate([2, 1, 1, 4]):
            x = np.random.default_rng(seed).normal(size=(batch, tokens, 4)).astype(np.float32)
            scores, *caches = oracle.run([x, *caches])
            assert_all_close(player.run([x]), [scores, *caches])


@pytest.mark.slow
def test_distilgpt2_continues_a_text(commands):
    case = Case(case_folder("distilgpt2"))
    data_sets = list(case.data_sets())
    assert len(data_sets) > 1
    with closing(Player(commands, threads=2)) as player:
        player.open(commands.compile(case.model, "--state", "present.*=past.*"))
        for data in data_sets:
            assert_all_close(player.run(data.inputs[:3]), data.outputs, DEEP_TOLERANCE)
