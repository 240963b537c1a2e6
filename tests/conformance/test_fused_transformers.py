"""The transformer operators that onnxruntime's optimizer and quantizers write."""

import numpy as np
import pytest

from harness.models import noise
from harness.oracle import Oracle
from harness.single_node import MicrosoftNode, SingleNode, ints, numbers


def words(*values):
    return np.array(values, np.int32)


def scalar(value, dtype=np.float32):
    return np.array(value, dtype)


def quantized(*shape):
    return numbers(*shape, dtype=np.uint8, low=0, high=256)


X = noise(2, 5, 12)
ROW = noise(12)
HEADS = {"num_heads": 3}
CAUSAL = HEADS | {"unidirectional": 1}
PROJECTION = [X, noise(12, 36) / 3, noise(36)]
PADDING = words([1, 1, 1, 0, 0], [0, 1, 1, 1, 1])
PAST = noise(2, 2, 3, 4, 4)
CROSS = [X, noise(2, 7, 12), noise(2, 7, 18)]
BYTES = [quantized(2, 5, 12), numbers(12, 36, dtype=np.int8), noise(36), scalar(0.01)]
TABLES = [np.cos(noise(9, 2)), np.sin(noise(9, 2))]
POSITIONS = ints([0, 1, 2, 3, 4], [8, 3, 3, 0, 6])
IDS = numbers(2, 5, dtype=np.int32, low=0, high=20)
EMBEDDINGS = [IDS, IDS % 2, noise(20, 12), noise(9, 12), noise(2, 12), ROW, -ROW]
RIGHT_PADDING = words([1, 1, 1, 0, 0], [1, 1, 1, 1, 1])

VALID = [
    SingleNode("SimplifiedLayerNormalization", [X, ROW], {"epsilon": 0.1}),
    SingleNode("SimplifiedLayerNormalization", [X, X[0]], {"axis": 1}, outputs=2),
    MicrosoftNode("SkipSimplifiedLayerNormalization", [X, X * X, ROW, -ROW], {"epsilon": 0.1}),
    MicrosoftNode("Attention", PROJECTION, HEADS | {"scale": 0.3}),
    MicrosoftNode("Attention", [*PROJECTION, words(3, 5)], HEADS),
    MicrosoftNode("Attention", [*PROJECTION, words(3, 5, 1, 2)], HEADS),
    MicrosoftNode("Attention", [*PROJECTION, PADDING, None, noise(1, 3, 5, 5)], HEADS),
    MicrosoftNode("Attention", [*PROJECTION, PADDING], HEADS | {"mask_filter_value": -1.0}),
    MicrosoftNode("Attention", [*PROJECTION, (noise(2, 5, 5) > -1).astype(np.int32)], HEADS),
    MicrosoftNode("Attention", [*PROJECTION, RIGHT_PADDING], CAUSAL, outputs=2),
    MicrosoftNode("Attention", [*PROJECTION, None, PAST], CAUSAL, outputs=2),
    MicrosoftNode("Attention", PROJECTION, HEADS | {"qkv_hidden_sizes": [9, 9, 18]}),
    MicrosoftNode("QAttention", [*BYTES, scalar(0.01), words(3, 5), scalar(120, np.uint8)], HEADS),
    MicrosoftNode(
        "QAttention",
        [*BYTES, np.abs(noise(36)) / 99, None, scalar(120, np.uint8), numbers(36, dtype=np.int8), PAST],
        CAUSAL,
        outputs=2,
    ),
    MicrosoftNode("MultiHeadAttention", [*CROSS, noise(42), words(6, 2), noise(2, 1, 5, 7)], HEADS),
    MicrosoftNode("MultiHeadAttention", [X, noise(2, 3, 7, 4), -noise(2, 3, 7, 4), noise(36)], HEADS),
    MicrosoftNode("MultiHeadAttention", [X, X * X, -X, None, PADDING], HEADS, outputs=3),
    MicrosoftNode("MultiHeadAttention", [X, X * X, -X, noise(36), None, None, *PAST], CAUSAL, outputs=3),
    MicrosoftNode("MultiHeadAttention", CROSS, CAUSAL),
    MicrosoftNode("MultiHeadAttention", [X[:, :1], X, -X, None, None, None, *PAST], CAUSAL, outputs=3),
    MicrosoftNode("MultiHeadAttention", [X, X[:, :2], -X[:, :2]], CAUSAL),
    MicrosoftNode("RotaryEmbedding", [X, POSITIONS, *TABLES]),
    MicrosoftNode("RotaryEmbedding", [X, ints(3), *TABLES], {"interleaved": 1}),
    MicrosoftNode("RotaryEmbedding", [X, POSITIONS, *TABLES], {"num_heads": 2, "rotary_embedding_dim": 4}),
    MicrosoftNode("RotaryEmbedding", [noise(2, 3, 5, 4), ints(2), *TABLES]),
    MicrosoftNode("EmbedLayerNormalization", [*EMBEDDINGS, RIGHT_PADDING], outputs=3),
    MicrosoftNode(
        "EmbedLayerNormalization",
        [IDS, None, *EMBEDDINGS[2:4], None, ROW, ROW, None, POSITIONS.astype(np.int32)],
        {"epsilon": 0.1},
        outputs=2,
    ),
    MicrosoftNode(
        "QEmbedLayerNormalization",
        [
            *EMBEDDINGS[:2],
            *(quantized(*table.shape) for table in EMBEDDINGS[2:]),
            RIGHT_PADDING,
            *map(scalar, [0.01, 0.02, 0.03, 0.04, 0.05]),
            *(scalar(zero_point, np.uint8) for zero_point in [100, 110, 120, 130, 140]),
        ],
        outputs=2,
    ),
]


@pytest.mark.parametrize("node", VALID, ids=str)
def test_it_matches_onnxruntime(commands, node):
    model, inputs = node.model("static")  # onnxruntime wants to know the width of an embedding.
    node.check(commands, Oracle(model).run(inputs))


@pytest.mark.parametrize(
    ("node", "cause"),
    [
        (MicrosoftNode("Attention", PROJECTION, {"num_heads": 0}), "num_heads is 0"),
        (MicrosoftNode("Attention", PROJECTION, HEADS | {"do_rotary": 1}), "do_rotary"),
        (MicrosoftNode("Attention", [*PROJECTION, np.ones((2, 1, 5, 5), np.int32)], HEADS), "ranks 1 to 3"),
        (MicrosoftNode("MultiHeadAttention", [noise(2, 5, 3, 3, 4)], HEADS), "packed"),
        (MicrosoftNode("RotaryEmbedding", [X, POSITIONS + 1, *TABLES]), "9"),
        (MicrosoftNode("EmbedLayerNormalization", [IDS, None, *EMBEDDINGS[2:]]), "together"),
    ],
    ids=str,
)
def test_it_is_refused(commands, node, cause):
    for message in node.refusals(commands):
        assert cause in message
