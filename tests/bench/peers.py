"""The runners that onnxplan is compared with. A new one costs a `load` function and a row in PEERS."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import onnxruntime

from harness.compare import Array


@dataclass(frozen=True)
class Loaded:
    """A model with its inputs bound. Only `run` is timed, so it should convert and copy nothing."""

    run: Callable[[], object]
    outputs: Callable[[], list[Array]]


@dataclass(frozen=True)
class Peer:
    name: str  # Also the name of its Python package.
    load: Callable[[Path, Sequence[Array], int], Loaded]


def load_onnxruntime(model: Path, inputs: Sequence[Array], threads: int) -> Loaded:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.log_severity_level = 3
    session = onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"])
    binding = session.io_binding()
    for value, array in zip(session.get_inputs(), inputs, strict=True):
        binding.bind_ortvalue_input(value.name, onnxruntime.OrtValue.ortvalue_from_numpy(array))
    for value in session.get_outputs():
        binding.bind_output(value.name)
    return Loaded(lambda: session.run_with_iobinding(binding), binding.copy_outputs_to_cpu)


PEERS = [Peer("onnxruntime", load_onnxruntime)]
