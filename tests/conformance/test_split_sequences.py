"""SplitToSequence read by SequenceAt, as PyTorch exports chunk, split and unbind."""

import numpy as np
import onnx
import pytest


def model_with(split, position):
    return onnx.parser.parse_model(f"""
        <ir_version: 8, opset_import: ["": 18]>
        parts (float[N, 7] x) => (float[?, ?] y) <int64 three = {{3}}, int64[3] lengths = {{1, 4, 2}}> {{
            position = Constant<value = int64 {{{position}}}>()
            pieces = SplitToSequence{split}
            piece = SequenceAt(pieces, position)
            y = Flatten<axis = -1>(piece)
        }}""")


@pytest.mark.parametrize("position", [0, 2, -1, -2])
@pytest.mark.parametrize(
    "split", ["<axis = 1>(x, three)", "<axis = -1>(x, lengths)", "<keepdims = 0>(x)", "<axis = 1>(x)"]
)
def test_a_part_is_what_onnxruntime_gives(commands, split, position):
    for rows in (3, 5):
        commands.check_model(model_with(split, position), [np.arange(rows * 7, dtype="f").reshape(rows, 7)])
