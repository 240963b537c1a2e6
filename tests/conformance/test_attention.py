"""Attention and RotaryEmbedding at sizes and with dynamic shapes that ONNX's own tests lack."""

import numpy as np
import pytest
from onnx.reference import ReferenceEvaluator

from harness.compare import assert_all_close
from harness.models import noise, one_node


def operands(merged, queries=101, keys=70, heads=4, key_heads=2):
    def operand(count, rows, size):
        return noise(2, rows, count * size) if merged else noise(2, count, rows, size)

    return {
        "q": operand(heads, queries, 24),
        "k": operand(key_heads, keys, 24),
        "v": operand(key_heads, keys, 83),
    }


def check(commands, inputs, opset=23, **options):
    """onnxruntime refuses several of these forms, so ONNX's evaluator gives the expected values."""
    if inputs["q"].ndim == 3:
        options |= {"q_num_heads": 4, "kv_num_heads": 2}
    model, fed = one_node("Attention", inputs, opset, dynamic=True, **options)
    expected = ReferenceEvaluator(model).run(None, {name: a for name, a in inputs.items() if a is not None})
    plan = commands.compile(model)
    outputs = commands.run(plan, fed, "--threads", 3)
    assert_all_close(outputs, expected)
    np.testing.assert_equal(commands.run(plan, fed, "--threads", 1), outputs)


@pytest.mark.parametrize("merged", [False, True])
@pytest.mark.parametrize("causal", [0, 1])
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize(("queries", "keys"), [(101, 70), (50, 97), (1, 1), (1, 71)])
def test_blocks_of_queries(commands, merged, causal, dtype, queries, keys):
    inputs = {name: array.astype(dtype) for name, array in operands(merged, queries, keys).items()}
    check(commands, inputs, is_causal=causal)


@pytest.mark.parametrize("shape", [(101, 70), (2, 1, 1, 70), (4, 101, 70), (2, 4, 101, 70)])
def test_masks_broadcast(commands, shape):
    check(commands, operands(merged=True) | {"mask": noise(*shape)}, scale=0.3)


def test_a_short_mask_hides_the_last_keys(commands):
    check(commands, operands(merged=False) | {"mask": noise(101, 60) > -1}, opset=24)


@pytest.mark.parametrize("past", [0, 9])
@pytest.mark.parametrize("options", [{"outputs": 3}, {"outputs": 4, "qk_matmul_output_mode": 3}])
def test_causal_with_a_cache(commands, past, options):
    cache = {"mask": None, "past_k": noise(2, 2, past, 24), "past_v": noise(2, 2, past, 83)}
    check(commands, operands(merged=True, queries=3, keys=3) | cache, is_causal=1, **options)


@pytest.mark.parametrize("hiding", [None, False, np.float32(-np.inf), np.finfo(np.float32).min])
def test_a_soft_cap_leaves_hidden_keys_hidden(commands, hiding):
    inputs = operands(merged=False, queries=5, keys=5)
    if hiding is not None:
        inputs["mask"] = np.where(np.tri(5, dtype=bool), np.asarray(hiding is False, type(hiding)), hiding)
    commands.check_model(*one_node("Attention", inputs, 23, softcap=2.0, is_causal=int(hiding is None)))


@pytest.mark.parametrize("shape", [(2, 3, 5, 8), (2, 5, 24)])
@pytest.mark.parametrize("interleaved", [0, 1])
@pytest.mark.parametrize("turned", [0, 4])
def test_rotary_embedding(commands, shape, interleaved, turned):
    angles = noise(9, (turned or 8) // 2)
    inputs = {
        "x": noise(*shape),
        "cos": np.cos(angles),
        "sin": np.sin(angles),
        "at": np.arange(10).reshape(2, 5) % 9,
    }
    attributes = {"interleaved": interleaved, "rotary_embedding_dim": turned, "num_heads": 3}
    model, fed = one_node("RotaryEmbedding", inputs, 23, dynamic=True, **attributes)
    assert_all_close(commands.run(commands.compile(model), fed), ReferenceEvaluator(model).run(None, inputs))
