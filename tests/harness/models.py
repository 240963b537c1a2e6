"""Small models and inputs for tests."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper, parser

from harness.compare import Array


def parse_model(text: str, opset: int = 21) -> onnx.ModelProto:
    """Takes a graph, and then any functions, in ONNX's text syntax. Functions go in the domain `local`."""
    return parser.parse_model(f'<ir_version: 10, opset_import: ["": {opset}, "local": 1]> {text}')


def noise(*shape: int, dtype: Any = np.float32) -> Array:
    """Normally distributed, and the same for the same shape."""
    return np.asarray(np.random.default_rng([1, *shape]).standard_normal(shape), dtype)


def one_node(
    op: str,
    inputs: Mapping[str, Array | None],
    opset: int,
    outputs: int = 1,
    constants: Sequence[str] = (),
    dynamic: bool = False,
    **attributes: Any,
) -> tuple[onnx.ModelProto, list[Array]]:
    """Returns a model and its inputs. None leaves an input out, and `dynamic` declares only ranks."""
    given = {name: array for name, array in inputs.items() if array is not None}
    fed = {name: array for name, array in given.items() if name not in constants}
    results = [f"result_{index}" for index in range(outputs)]
    node = helper.make_node(op, [name if name in given else "" for name in inputs], results, **attributes)
    declared = [
        helper.make_tensor_value_info(
            name,
            helper.np_dtype_to_tensor_dtype(array.dtype),
            [None] * array.ndim if dynamic else array.shape,
        )
        for name, array in fed.items()
    ]
    graph = helper.make_graph(
        [node],
        op,
        declared,
        [helper.make_empty_tensor_value_info(name) for name in results],
        [numpy_helper.from_array(array, name) for name, array in given.items() if name in constants],
    )
    model = helper.make_model(graph, ir_version=10, opset_imports=[helper.make_opsetid("", opset)])
    return model, list(fed.values())
