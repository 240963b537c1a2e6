"""Calibrated plans may differ from one instruction set to the next only by way of a float step."""

import json

import numpy as np

from commands.test_targets import CPU_FLAGS
from compiler.random_models import ARITHMETIC, LAYERS, RandomModel, ordinary_inputs
from compiler.test_random_models import SEEDS


def calibrated(commands, seed):
    samples = commands.scratch / f"samples-{seed}"
    for index in range(2):
        (samples / str(index)).mkdir(parents=True)
        for name, array in zip(("x", "z", "size"), ordinary_inputs(index), strict=True):
            np.save(samples / str(index) / f"{name}.npy", array)
    model = RandomModel(seed, LAYERS + ARITHMETIC).model()
    return commands.compile(model, "--type", "qasymm8", "--calibrate", samples)


def tensors_on(commands, plan, isa):
    folder = plan.parent / isa
    commands.onnxrun(plan, *commands.input_flags(ordinary_inputs(0)), "--isa", isa, "--dump", folder)
    index = json.loads((folder / "index.json").read_text())
    return [(entry, np.load(folder / entry["file"])) for entry in index["tensors"]]


def test_the_first_tensor_that_differs_is_a_float_steps(commands):
    integer_steps = 0
    for seed in SEEDS[: len(SEEDS) // 2]:
        plan = calibrated(commands, seed)
        expected = tensors_on(commands, plan, "scalar")
        for isa in list(CPU_FLAGS)[1:]:
            for (entry, actual), (_, wanted) in zip(tensors_on(commands, plan, isa), expected, strict=True):
                is_integer = str(entry["op"]).startswith(("Integer", "Lookup", "Requantize"))
                if not np.array_equal(actual, wanted):
                    assert not is_integer, f"seed {seed} on {isa}: {entry}"
                    break
                integer_steps += is_integer
    assert integer_steps > len(SEEDS)
