"""Random models against onnxruntime. ONNXPLAN_FIRST_SEED and ONNXPLAN_RANDOM_GRAPHS choose other ones."""

import os

from onnxruntime.capi import onnxruntime_pybind11_state as oracle_errors

from compiler.random_models import RandomModel, awkward_inputs, ordinary_inputs
from harness.compare import assert_all_close
from harness.oracle import Oracle

FIRST = int(os.environ.get("ONNXPLAN_FIRST_SEED", "1"))
SEEDS = range(FIRST, FIRST + int(os.environ.get("ONNXPLAN_RANDOM_GRAPHS", "30")))
REFUSALS = (oracle_errors.Fail, oracle_errors.InvalidArgument, oracle_errors.RuntimeException)


def test_awkward_inputs_give_what_they_give_in_onnxruntime(commands, subtests):
    offered = compared = 0
    for seed in SEEDS:
        model = RandomModel(seed).model()
        oracle = Oracle(model)
        plan = commands.compile(model, *(["-O0"] if seed % 5 == 0 else []))
        for what, inputs in [("ordinary inputs", ordinary_inputs(seed)), *awkward_inputs(seed)]:
            offered += 1
            try:
                expected = oracle.run(inputs)
            except REFUSALS:
                continue
            compared += 1
            with subtests.test(seed=seed, inputs=what):
                assert_all_close(commands.run(plan, inputs), expected)
    assert compared > 0.6 * offered
