"""Attention as one operator and spelled out, with values that a careless fused step would get wrong."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import onnx
from onnx.reference import ReferenceEvaluator

from harness.compare import Array
from harness.models import noise, one_node, parse_model
from harness.oracle import Oracle


@dataclass(frozen=True)
class Form:
    model: onnx.ModelProto
    inputs: list[Array]
    expected: list[Array]


def operator(
    queries: int,
    keys: int,
    mask: Array | None = None,
    past: int | None = None,
    counts: list[int] | None = None,
    **attributes: Any,
) -> Form:
    """onnxruntime refuses several of these forms, so ONNX's evaluator gives the expected values."""
    inputs = {
        "q": noise(2, 4, queries, 8),
        "k": noise(2, 2, keys, 8),
        "v": noise(2, 2, keys, 19),
        "mask": mask,
        "past_k": None if past is None else noise(2, 2, past, 8) / 2,
        "past_v": None if past is None else noise(2, 2, past, 19) / 2,
        "counts": None if counts is None else np.array(counts),
    }
    model, fed = one_node("Attention", inputs, 25, dynamic=True, **attributes)
    given = {name: array for name, array in inputs.items() if array is not None}
    expected = ReferenceEvaluator(model).run(None, given)
    return Form(model, fed, [np.asarray(array) for array in expected])


def with_entry(array: Array, index: Any, value: float) -> Array:
    changed = array.copy()
    changed[index] = value
    return changed


WITH_HIDDEN_ROW = with_entry(noise(2, 1, 53, 70) > -0.5, np.s_[1, 0, 50], False)

OPERATOR_FORMS: dict[str, dict[str, Any]] = {
    "hidden-row": {"queries": 53, "keys": 70, "mask": WITH_HIDDEN_ROW},
    "row-hidden-by-mask-and-position": {
        "queries": 5,
        "keys": 70,
        "mask": with_entry(noise(5, 70), np.s_[:, :3], -np.inf),
        "is_causal": 1,
    },
    "nan-in-the-mask": {"queries": 5, "keys": 70, "mask": with_entry(noise(5, 70), (2, 9), np.nan)},
    "left-window": {"queries": 101, "keys": 101, "is_causal": 1, "left_window_size": 7},
    "both-windows": {"queries": 101, "keys": 40, "left_window_size": 3, "right_window_size": 20},
    "own-key-only": {"queries": 50, "keys": 50, "left_window_size": 0, "right_window_size": 0},
    "huge-windows": {"queries": 5, "keys": 9, "left_window_size": 1 << 40, "right_window_size": 1 << 40},
    "window-after-a-past": {
        "queries": 3,
        "keys": 6,
        "past": 40,
        "left_window_size": 5,
        "right_window_size": 4,
    },
    "fixed-cache": {"queries": 53, "keys": 120, "counts": [101, 2], "is_causal": 1},
    "fixed-cache-with-no-window": {"queries": 3, "keys": 70, "counts": [33, 0]},
    "one-token-in-a-window": {
        "queries": 1,
        "keys": 70,
        "counts": [61, 5],
        "is_causal": 1,
        "left_window_size": 9,
    },
    "everything": {
        "queries": 53,
        "keys": 90,
        "mask": WITH_HIDDEN_ROW,
        "counts": [70, 64],
        "is_causal": 1,
        "left_window_size": 11,
        "softcap": 1.5,
    },
    "cap-before-bias": {"queries": 5, "keys": 21, "mask": noise(5, 21) * 3, "softcap": 1.5},
}

GUARD = "nans = IsNaN(p) weights = Where(nans, zero, p)"
Q, K, V = noise(2, 3, 50, 8), noise(2, 3, 21, 8), noise(2, 3, 21, 5)
VISIBLE = np.arange(21) < np.array([21, 17]).reshape(2, 1, 1, 1)
NAN_KEYS = with_entry(K, np.s_[1, :, 17:], np.nan)
BIAS = noise(50, 21)


def spelled_out(masking: str, guard: str = "weights = Identity(p)", **given: Array) -> Form:
    """`masking` turns the products s into the scores. Every size is dynamic."""
    inputs = {"q": Q, "k": K, "v": V} | given
    declared = ", ".join(
        f"{'bool' if array.dtype == bool else 'float'}[{', '.join('?' * array.ndim)}] {name}"
        for name, array in inputs.items()
    )
    model = parse_model(f"""g ({declared}) => (y)
        <float zero = {{0}}, float small = {{-30}}, float least = {{-3.4e38}}, float hidden = {{-inf}}> {{
        turned = Transpose <perm = [0, 1, 3, 2]> (k)
        s = MatMul(q, turned)
        {masking}
        p = Softmax(scores)
        {guard}
        y = MatMul(weights, v)
    }}""")
    return Form(model, list(inputs.values()), Oracle(model).run(list(inputs.values())))


PLAIN, ADD = "scores = Identity(s)", "scores = Add(s, b)"
SPELLED_FORMS: dict[str, dict[str, Any]] = {
    "where-hides-nan-keys": {"masking": "scores = Where(m, s, hidden)", "k": NAN_KEYS, "m": VISIBLE},
    "where-hides-huge-keys": {
        "masking": "scores = Where(m, small, s)",
        "k": with_entry(K, np.s_[1, :, 17:], 1e30),
        "m": ~VISIBLE,
    },
    "where-then-bias": {
        "masking": "t = Where(m, s, least) scores = Add(b, t)",
        "k": NAN_KEYS,
        "m": VISIBLE,
        "b": BIAS,
    },
    "where-wipes-out-a-bias": {
        "masking": "t = Add(s, b) scores = Where(m, t, small)",
        "m": VISIBLE[1:],
        "b": with_entry(BIAS, np.s_[:, 19], np.inf),
    },
    "two-wheres": {
        "masking": "t = Where(m, s, least) scores = Where(n, b, t)",
        "k": NAN_KEYS,
        "m": VISIBLE,
        "n": BIAS > 1,
        "b": BIAS,
    },
    "where-replaces-whole-rows": {"masking": "scores = Where(m, s, least)", "m": noise(50, 1) > -1},
    "bias-does-not-hide-nan-keys": {
        "masking": ADD,
        "k": NAN_KEYS,
        "b": np.where(VISIBLE, 0, -np.inf).astype(np.float32),
    },
    "hidden-row-is-nan": {"masking": ADD, "b": with_entry(BIAS, 49, -np.inf)},
    "guard-zeroes-a-hidden-row": {"masking": ADD, "guard": GUARD, "b": with_entry(BIAS, 49, -np.inf)},
    "guard-zeroes-an-infinite-row": {"masking": ADD, "guard": GUARD, "b": with_entry(BIAS, (3, 20), np.inf)},
    "guard-zeroes-nan-queries": {"masking": PLAIN, "guard": GUARD, "q": with_entry(Q, (1, 2, 48, 0), np.nan)},
    "guard-leaves-nan-values": {
        "masking": ADD,
        "guard": GUARD,
        "v": with_entry(V, (0, 1, 2, 3), np.nan),
        "b": with_entry(BIAS, 49, -np.inf),
    },
    "mask-grows-the-batch": {"masking": ADD, "q": Q[:1], "k": K[:1], "v": V[:1], "b": noise(4, 1, 50, 21)},
}

# The GPU targets leave these to the CPU.
REPEATING_FORMS: dict[str, dict[str, Any]] = {
    "mask-grows-the-heads": {
        "masking": ADD,
        "q": Q[:, :1],
        "k": K[:, :1],
        "v": V[:, :1],
        "b": noise(4, 1, 21),
    },
    "mask-grows-the-queries": {"masking": ADD, "q": Q[:, :, :1], "b": BIAS},
    "mask-grows-the-keys": {"masking": "scores = Where(m, s, b)", "k": K[:, :, :1], "m": VISIBLE, "b": BIAS},
    "keys-have-more-heads": {"masking": PLAIN, "q": Q[:, :1]},
    "values-have-more-heads": {"masking": PLAIN, "q": Q[:, :1], "k": K[:, :1]},
    "values-have-one-head": {"masking": PLAIN, "v": V[:, :1]},
}
