"""Shape rules keep what is known about a tensor whose other sizes are dynamic."""

import onnx.parser
import pytest

from harness.single_node import numbers

CONSTANTS = """
    zero = Constant<value_ints = [0]>()
    one = Constant<value_ints = [1]>()
    open = Constant<value_ints = [-1]>()
    end = Constant<value_ints = [9223372036854775807]>()
    leading = Shape<end = 2>(x)
    length = Shape<start = 1, end = 2>(x)
"""

# Each makes `t` of x[batch, length, 12]. Reshaping that to [batch, length, -1] gives a number only if the
# symbols came through.
BODIES = {
    "reshape": ("s = Constant<value_ints = [0, -1, 3]>() t = Reshape(x, s)", 12),
    "flatten": ("t = Flatten<axis = 1>(x)", 12),
    "slice to the end": ("t = Slice(x, zero, end, one)", 12),
    "slice to the length": ("t = Slice(x, zero, length, one)", 12),
    "concat": ("t = Concat<axis = 1>(x, x, x)", 36),
    "tile": ("r = Constant<value_ints = [2, 3, 1]>() t = Tile(x, r)", 72),
    "pad": ("p = Concat<axis = 0>(zero, length) t = Pad(x, p, , one)", 24),
    "expand": ("s = Concat<axis = 0>(leading, one) t = ConstantOfShape(s)", 1),
    "range": (
        """
        n = Size(x) first = Squeeze(zero) step = Squeeze(one) r = Range(first, n, step)
        t = Cast<to = 1>(r)
        """,
        12,
    ),
}


@pytest.mark.parametrize(("body", "last_size"), BODIES.values(), ids=BODIES)
def test_symbols_cancel(commands, body, last_size):
    model = onnx.parser.parse_model(f"""
        <ir_version: 10, opset_import: ["": 21]>
        cancel (float[batch, length, 12] x) => (float[?, ?, ?] y) {{
            {CONSTANTS}
            {body}
            shape = Concat<axis = 0>(leading, open)
            y = Reshape(t, shape)
        }}
    """)
    plan = commands.check_model(model, [numbers(2, 5, 12)])
    assert commands.info(plan)["outputs"][0]["shape"][2] == last_size
