"""Attention and RotaryEmbedding at sizes and with dynamic shapes that ONNX's own tests lack."""

import numpy as np
import pytest
from onnx import TensorProto
from onnx.reference import ReferenceEvaluator

from conformance.attention_forms import OPERATOR_FORMS, operator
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


@pytest.mark.parametrize("name", OPERATOR_FORMS)
def test_windows_caches_and_hidden_rows(commands, name):
    form = operator(**OPERATOR_FORMS[name])
    plan = commands.compile(form.model)
    outputs = commands.run(plan, form.inputs, "--threads", 3)
    assert_all_close(outputs, form.expected)
    np.testing.assert_equal(commands.run(plan, form.inputs, "--threads", 1), outputs)
    assert "[attention " in commands.onnxrun(plan, "-v", *commands.input_flags(form.inputs)).stderr


@pytest.mark.parametrize("name", OPERATOR_FORMS)
def test_the_reference_kernel(commands, name):
    """It is the only one for f64."""
    form = operator(**OPERATOR_FORMS[name])
    for declared in form.model.graph.input:
        if declared.type.tensor_type.elem_type == TensorProto.FLOAT:
            declared.type.tensor_type.elem_type = TensorProto.DOUBLE
    inputs = [array.astype(float) if array.dtype == np.float32 else array for array in form.inputs]
    assert_all_close(commands.run(commands.compile(form.model), inputs), [form.expected[0].astype(float)])


@pytest.mark.parametrize("mode", [1, 2, 3])
@pytest.mark.parametrize("name", ["everything", "window-after-a-past", "fixed-cache-with-no-window"])
def test_the_scores_that_it_shows(commands, name, mode):
    form = operator(**OPERATOR_FORMS[name], outputs=4, qk_matmul_output_mode=mode)
    assert_all_close(commands.run(commands.compile(form.model), form.inputs), form.expected)


def test_what_lies_past_the_end_of_a_fixed_cache_is_never_read(commands):
    for queries in (1, 5):
        form = operator(queries, 70, counts=[33, 6], is_causal=1)
        for cache in form.inputs[1:3]:
            cache[0, :, 33:] = cache[1, :, 6:] = np.nan
        assert_all_close(commands.run(commands.compile(form.model), form.inputs), form.expected)


@pytest.mark.parametrize("level", ["-O0", "-O1"])
def test_a_softmax_in_halves_rounds_the_scores(commands, level):
    """Scores of 2048 and 2049 are one number in f16."""
    q, k, v = (np.array(rows, np.float32).reshape(1, 1, -1, 1) for rows in ([1], [2048, 2049], [0, 1]))
    for precision, share in ((TensorProto.FLOAT16, 0.5), (TensorProto.DOUBLE, np.e / (1 + np.e))):
        model, fed = one_node("Attention", {"q": q, "k": k, "v": v}, 23, softmax_precision=precision)
        assert commands.run(commands.compile(model, level), fed)[0].item() == pytest.approx(share)


def test_a_scale_of_zero_is_not_the_default(commands):
    check(commands, operands(merged=False, queries=3), scale=0.0)


@pytest.mark.parametrize(
    ("inputs", "attributes", "cause"),
    [
        ({}, {"left_window_size": -2}, "left_window_size is -2"),
        ({}, {"softmax_precision": TensorProto.INT32}, "softmax_precision is i32"),
        ({"mask": None, "past_k": noise(2, 2, 3, 24)}, {}, "given together"),
        ({"mask": None, "past_k": None, "past_v": None, "n": np.arange(3)}, {}, "3 counts of keys"),
    ],
)
def test_a_wrong_node_is_refused_by_cause(commands, inputs, attributes, cause):
    assert cause in commands.refusal(one_node("Attention", operands(False) | inputs, 25, **attributes)[0])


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
