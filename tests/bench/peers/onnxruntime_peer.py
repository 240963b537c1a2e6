"""onnxruntime, with every graph optimization."""

from bench.peers.peer import Job, Loaded


def load(job: Job, threads: int) -> Loaded:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.log_severity_level = 3
    session = onnxruntime.InferenceSession(job.model, options, ["CPUExecutionProvider"])
    binding = session.io_binding()
    for value, array in zip(session.get_inputs(), job.inputs, strict=True):
        binding.bind_ortvalue_input(value.name, onnxruntime.OrtValue.ortvalue_from_numpy(array))
    for value in session.get_outputs():
        binding.bind_output(value.name)
    return Loaded(lambda: session.run_with_iobinding(binding), binding.copy_outputs_to_cpu)
