"""MNN, in fp32, through its module API, which serves every model that it converts."""

from typing import Any

import numpy as np

from bench.peers.peer import Job, Loaded


def convert(job: Job) -> None:
    # The converter itself: the package's `mnnconvert` command also reports each use to its makers.
    import _tools

    files = ["--modelFile", str(job.model), "--MNNModel", str(job.folder / "model.mnn")]
    _tools.mnnconvert(["mnnconvert", "-f", "ONNX", *files, "--transformerFuse=0"])
    if not (job.folder / "model.mnn").exists():
        raise ValueError("its converter refused the model")


def load(job: Job, threads: int) -> Loaded:
    import MNN

    runtime = MNN.nn.create_runtime_manager(({"backend": 0, "numThread": threads, "precision": "high"},))
    module = MNN.nn.load_module_from_file(
        str(job.folder / "model.mnn"),
        *job.port_names(),
        runtime_manager=runtime,
        shape_mutable=False,
        rearrange=True,
    )
    inputs = []
    for array in job.inputs:
        numbers, kind = (np.int32, MNN.expr.int) if array.dtype.kind == "i" else (np.float32, MNN.expr.float)
        inputs.append(
            MNN.expr.const(array.astype(numbers).ravel().tolist(), list(array.shape), MNN.expr.NCHW, kind)
        )

    def run() -> Any:
        return module.forward(inputs)

    def outputs() -> Any:
        plain = [MNN.expr.convert(output, MNN.expr.NCHW) for output in run()]
        return [np.array(output.read()) for output in plain]

    return Loaded(run, outputs)
