"""onnxruntime as the independent source of expected values."""

from collections.abc import Sequence
from pathlib import Path

import onnx
import onnxruntime

from harness.compare import Array


class Oracle:
    """Runs a model as it is written: with graph optimizations off, no fusion can hide or add a fault."""

    def __init__(self, model: onnx.ModelProto | Path) -> None:
        options = onnxruntime.SessionOptions()
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
        options.intra_op_num_threads = 1
        options.log_severity_level = 3
        source = model if isinstance(model, Path) else model.SerializeToString()
        self._session = onnxruntime.InferenceSession(source, options, ["CPUExecutionProvider"])
        self.input_names: list[str] = [value.name for value in self._session.get_inputs()]

    def run(self, inputs: Sequence[Array]) -> list[Array]:
        """Takes the inputs in the model's order."""
        return list(self._session.run(None, dict(zip(self.input_names, inputs, strict=True))))
