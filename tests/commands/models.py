"""Small models for the commands' tests."""

from collections.abc import Sequence

import numpy as np
import onnx
from numpy.typing import DTypeLike
from onnx import helper

from harness.commands import ROOT

FASHION = ROOT / "samples/fashion"
SAMPLE = FASHION / "model.onnx"

Shape = Sequence[int | str] | None


def parse(graph: str) -> onnx.ModelProto:
    """Takes a graph in ONNX's text syntax."""
    return onnx.parser.parse_model(f'<ir_version: 8, opset_import: ["": 17, "custom": 1]> {graph}')


def echo(shape: Shape, dtype: DTypeLike = np.float32, names: Sequence[str] = ("x",)) -> onnx.ModelProto:
    """Copies each input NAME to an output NAME.out."""
    element = helper.np_dtype_to_tensor_dtype(np.dtype(dtype))
    graph = helper.make_graph(
        [helper.make_node("Identity", [name], [f"{name}.out"]) for name in names],
        "echo",
        [helper.make_tensor_value_info(name, element, shape) for name in names],
        [helper.make_tensor_value_info(f"{name}.out", element, shape) for name in names],
    )
    return helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 17)])


def with_metadata(model: onnx.ModelProto, **entries: str) -> onnx.ModelProto:
    helper.set_model_props(model, entries)
    return model


def loop() -> onnx.ModelProto:
    """Takes the sine of x, `trips` times over."""
    return parse("""
        g (int64 trips, float[4] x) => (float[4] y) {
            y = Loop (trips, "", x) <body = b (int64 i, bool c, float[4] v) => (bool d, float[4] w) {
                d = Identity (c)
                w = Sin (v)
            }>
        }""")


def listener(length: int | str = "samples") -> onnx.ModelProto:
    """Has a voice detector's inputs and outputs. Its state decays, and gathers each chunk's weighted mean."""
    return parse(f"""
        g (float[batch, {length}] input, float[2, batch, 1] state, int64 sr)
            => (float[batch, 1] output, float[2, batch, 1] stateN)
            <float decay = {{0.9}}, float[2, 1, 1] gains = {{1, -2}}, int64 axis = {{1}}> {{
            ramp = CumSum (input, axis)
            level = ReduceMean <axes = [1]> (ramp)
            kept = Mul (state, decay)
            heard = Mul (level, gains)
            stateN = Add (kept, heard)
            mean = ReduceMean <axes = [0], keepdims = 0> (stateN)
            rate = Cast <to = 1> (sr)
            scaled = Mul (mean, rate)
            output = Atan (scaled)
        }}""")
