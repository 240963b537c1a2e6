"""What the Python tests and the benchmark share: the commands, case folders and onnxruntime's answers."""
