"""Checks and times --target cl against PyTorch on an NVIDIA GPU, in fp32 with TF32 off.

Needs PyTorch with CUDA, torchvision and onnx: python tests/bench/gpu.py build/tools [-- ONNXRUN_FLAG...]
"""

import argparse
import json
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch
import torchvision
from torch.fx.experimental.optimization import fuse

RUNS = 100


def seeded(name: str) -> torch.nn.Module:
    """Batchnorm statistics from a forward pass keep the activations in a real model's range."""
    torch.manual_seed(0)
    model = torchvision.models.get_model(name).train()
    for module in model.modules():
        if isinstance(module, torch.nn.BatchNorm2d):
            module.momentum = 1
    model(torch.randn(8, 3, 224, 224))
    return fuse(model.eval())


def median_ms(work: Callable[[], object]) -> float:
    times = []
    for _ in range(2 * RUNS):
        start = time.perf_counter()
        work()
        torch.cuda.synchronize()
        times.append(1000 * (time.perf_counter() - start))
    return statistics.median(times[RUNS:])


def time_pytorch(model: torch.nn.Module, picture: torch.Tensor) -> tuple[float, float, float]:
    """Eager and graph replay on an input that is on the device, then the replay with onnxrun's two copies."""
    model.cuda()
    resident = picture.cuda()
    eager = median_ms(lambda: model(resident))
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        result = model(resident)

    def from_the_host() -> None:
        resident.copy_(picture)
        graph.replay()
        result.cpu()

    times = eager, median_ms(graph.replay), median_ms(from_the_host)
    model.cpu()
    return times


def compare(name: str, batch: int, tools: Path, flags: list[str], folder: Path) -> str:
    model, picture = seeded(name), torch.randn(batch, 3, 224, 224)
    torch.onnx.export(model, (picture,), folder / "model.onnx", dynamo=False)
    np.save(folder / "input.npy", picture.numpy())
    subprocess.run(
        [tools / "onnxc", folder / "model.onnx", "-o", folder / "plan"], check=True, capture_output=True
    )
    command = [str(tools / "onnxrun"), str(folder / "plan"), "--target", "cl", "--no-fallback", *flags]
    command += ["-i", str(folder / "input.npy"), "-o", str(folder), "--bench", "--json"]
    ours = json.loads(subprocess.check_output(command))["median_ms"]
    expected = model(picture).numpy()
    np.testing.assert_allclose(np.load(folder / "output_0.npy"), expected, atol=1e-3 * np.abs(expected).max())
    peers = " | ".join(f"{ms:.2f} ({ms / ours:.2f}x)" for ms in time_pytorch(model, picture))
    return f"| {name} | {batch} | {ours:.2f} | {peers} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tools", type=Path, help="the folder of onnxc and onnxrun")
    parser.add_argument("flags", nargs="*", help="more flags for onnxrun")
    arguments = parser.parse_args()
    torch.set_grad_enabled(False)
    torch.backends.cudnn.benchmark = True
    torch.backends.cudnn.allow_tf32 = torch.backends.cuda.matmul.allow_tf32 = False
    print(f"{torch.cuda.get_device_name()}, PyTorch {torch.__version__}; median ms, and ratios\n")
    print("| model | batch | onnxplan | eager | replay | replay with copies |\n" + "| --- " * 6 + "|")
    for name in ("resnet50", "mobilenet_v2"):
        for batch in (1, 32):
            with tempfile.TemporaryDirectory() as folder:
                print(compare(name, batch, arguments.tools, arguments.flags, Path(folder)), flush=True)


if __name__ == "__main__":
    main()
