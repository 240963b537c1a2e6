"""OpenVINO, with the shapes pinned, and held to f32: left alone, it turns to bf16."""

from bench.peers.peer import Job, Loaded


def load(job: Job, threads: int) -> Loaded:
    import openvino

    core = openvino.Core()
    model = core.read_model(job.model)
    model.reshape({index: list(array.shape) for index, array in enumerate(job.inputs)})
    settings = {
        "INFERENCE_PRECISION_HINT": "f32",
        "PERFORMANCE_HINT": "LATENCY",
        "INFERENCE_NUM_THREADS": threads,
    }
    request = core.compile_model(model, "CPU", settings).create_infer_request()
    for tensor, array in zip(request.input_tensors, job.inputs, strict=True):
        tensor.data[...] = array
    return Loaded(
        lambda: request.infer(share_outputs=True),
        lambda: [tensor.data.copy() for tensor in request.output_tensors],
    )
