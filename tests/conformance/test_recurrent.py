"""LSTM, GRU and RNN against onnxruntime."""

import numpy as np
import pytest

from harness.compare import assert_all_close
from harness.models import noise, one_node
from harness.oracle import Oracle

GATES = {"RNN": 1, "GRU": 3, "LSTM": 4}
CELLS = [("RNN", {}), ("GRU", {}), ("GRU", {"linear_before_reset": 1}), ("LSTM", {})]
WEIGHTS = ["w", "r", "b", "p"]


def inputs_for(op, direction="forward", steps=5, batch=3, size=7, units=19, lengths=None):
    passes = 2 if direction == "bidirectional" else 1
    rows = GATES[op] * units
    inputs = {
        "x": noise(steps, batch, size),
        "w": noise(passes, rows, size) / size**0.5,
        "r": noise(passes, rows, units) / units**0.5,
        "b": noise(passes, 2 * rows),
        "lengths": None if lengths is None else np.int32(lengths),
        "h": noise(passes, batch, units),
    }
    return inputs | ({"c": inputs["h"][..., ::-1] * 2, "p": noise(passes, 3 * units)} if op == "LSTM" else {})


def layer(op, inputs, **options):
    return one_node(op, inputs, 22, 3 if op == "LSTM" else 2, hidden_size=inputs["r"].shape[2], **options)


def check_both_kernels(commands, op, inputs, **options):
    """f32 runs on the fast call, and f64, which onnxruntime lacks, on the reference kernel."""
    model, fed = layer(op, inputs, **options)
    expected = Oracle(model).run(fed)
    assert_all_close(commands.run(commands.compile(model), fed), expected)
    wide = {name: a if a is None or name == "lengths" else np.float64(a) for name, a in inputs.items()}
    model, fed = layer(op, wide, **options)
    assert_all_close(commands.run(commands.compile(model), fed), [np.float64(array) for array in expected])


@pytest.mark.parametrize(("op", "attributes"), CELLS)
@pytest.mark.parametrize("direction", ["forward", "reverse", "bidirectional"])
@pytest.mark.parametrize("lengths", [None, [2, 2, 5, 0]])
def test_directions_and_lengths(commands, op, attributes, direction, lengths):
    inputs = inputs_for(op, direction, batch=4, lengths=lengths)
    check_both_kernels(
        commands, op, inputs, direction=direction, constants=WEIGHTS, dynamic=True, **attributes
    )


@pytest.mark.parametrize(
    ("op", "attributes"),
    [
        ("LSTM", {"clip": 0.6}),
        ("LSTM", {"input_forget": 1}),
        ("GRU", {"clip": 0.6}),
        ("RNN", {"clip": 0.6, "activations": ["Relu", "Softsign"]}),
        (
            "LSTM",
            {
                "activations": ["HardSigmoid", "Relu", "LeakyRelu", "Sigmoid", "ScaledTanh", "Elu"],
                "activation_alpha": [0.3, 0.1, 1.5, 0.7],
                "activation_beta": [0.4, 0.6],
            },
        ),
    ],
)
def test_functions_and_clip(commands, op, attributes):
    check_both_kernels(commands, op, inputs_for(op, "bidirectional"), direction="bidirectional", **attributes)


@pytest.mark.parametrize("op", GATES)
def test_batch_first_layout(commands, op):
    inputs = inputs_for(op, "bidirectional")
    model, fed = layer(op, inputs, direction="bidirectional")
    sequence, *states = Oracle(model).run(fed)
    swapped = {
        name: array.swapaxes(0, 1).copy() if name in "xhc" else array for name, array in inputs.items()
    }
    model, fed = layer(op, swapped, direction="bidirectional", layout=1)
    expected = [sequence.transpose(2, 0, 1, 3), *(state.swapaxes(0, 1) for state in states)]
    assert_all_close(commands.run(commands.compile(model), fed), expected)


@pytest.mark.parametrize(("op", "attributes"), CELLS)
@pytest.mark.parametrize("batch", [1, 5])
def test_threads_change_no_bit(commands, op, attributes, batch):
    model, fed = layer(
        op, inputs_for(op, steps=9, batch=batch, size=100, units=250), constants=WEIGHTS, **attributes
    )
    plan = commands.check_model(model, fed, run_flags=["--threads", 1])
    np.testing.assert_equal(commands.run(plan, fed, "--threads", 3), commands.run(plan, fed, "--threads", 1))


@pytest.mark.parametrize(("op", "attributes"), CELLS)
@pytest.mark.parametrize("arm_commands", ["cortex-a53"], indirect=True)
def test_neon(arm_commands, op, attributes):
    arm_commands.check_model(*layer(op, inputs_for(op), **attributes))


def test_a_length_past_the_sequence_is_refused(commands):
    model, fed = layer("GRU", inputs_for("GRU", lengths=[1, 6, 1]))
    finished = commands.onnxrun(commands.compile(model), *commands.input_flags(fed), status=1)
    assert "a sequence length is 6, expected 0 to 5" in finished.stderr
