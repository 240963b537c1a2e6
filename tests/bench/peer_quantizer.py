"""onnxruntime's static quantizer, as its users call it."""

import tempfile
from collections.abc import Iterable
from pathlib import Path

import onnxruntime
from onnxruntime.quantization import QuantFormat, QuantType, quantize_static

from harness.compare import Array


class Feeder:
    """What quantize_static takes as a calibration data reader."""

    def __init__(self, name: str, samples: Iterable[Array]) -> None:
        self._feeds = ({name: sample} for sample in samples)

    def get_next(self) -> dict[str, Array] | None:
        return next(self._feeds, None)


def write_qdq(model: Path, result: Path, samples: Iterable[Array], uint8_weights: bool = False) -> None:
    """Quantizes a model of one input to uint8 activations with min-max ranges.

    Weights are int8 per channel, or else uint8 per tensor with a zero point, as in the classic MobileNets.
    """
    with tempfile.TemporaryDirectory() as scratch:
        # The quantizer asks for a model whose batchnorms are folded.
        folded = Path(scratch) / "folded.onnx"
        options = onnxruntime.SessionOptions()
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_BASIC
        options.optimized_model_filepath = str(folded)
        (only_input,) = onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"]).get_inputs()
        quantize_static(
            folded,
            result,
            Feeder(only_input.name, samples),
            quant_format=QuantFormat.QDQ,
            activation_type=QuantType.QUInt8,
            weight_type=QuantType.QUInt8 if uint8_weights else QuantType.QInt8,
            per_channel=not uint8_weights,
        )
