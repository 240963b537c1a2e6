"""Checks and times the GPU targets against PyTorch with cuDNN, and against CLBlast, on an NVIDIA GPU.

Needs PyTorch with CUDA, torchvision, onnx and libclblast:
python tests/bench/gpu.py build/tools [-- ONNXRUN_FLAG...]
"""

import argparse
import copy
import ctypes
import json
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
import torchvision
from torch.fx.experimental.optimization import fuse

RUNS = 100
GEMM_SIDE = 4096
# A share of the largest output. In f16 the bound is twice what PyTorch's own f16 is off by.
TOLERANCE = 1e-3


def seeded(name: str) -> torch.nn.Module:
    """Batchnorm statistics from a forward pass keep the activations in a real model's range."""
    torch.manual_seed(0)
    model = torchvision.models.get_model(name).train()
    for module in model.modules():
        if isinstance(module, torch.nn.BatchNorm2d):
            module.momentum = 1
    model(torch.randn(8, 3, 224, 224))
    return fuse(model.eval())


def median_ms(work: Callable[[], object], wait: Callable[[], object] = torch.cuda.synchronize) -> float:
    times = []
    for _ in range(2 * RUNS):
        start = time.perf_counter()
        work()
        wait()
        times.append(1000 * (time.perf_counter() - start))
    return statistics.median(times[RUNS:])


@dataclass(frozen=True)
class Onnxplan:
    """One model's files in a folder."""

    tools: Path
    folder: Path
    flags: list[str]

    def export(self, model: torch.nn.Module, array: torch.Tensor) -> None:
        self.folder.mkdir()
        torch.onnx.export(model, (array,), self.folder / "model.onnx", dynamo=False)
        np.save(self.folder / "input.npy", array.numpy())

    def compile(self, precision: str) -> None:
        command = [self.tools / "onnxc", "model.onnx", "-o", precision, "--type", precision]
        subprocess.run(command, cwd=self.folder, check=True, capture_output=True)

    def run(self, precision: str, target: str, *flags: str) -> Any:
        command = [str(self.tools / "onnxrun"), precision, "--target", target, "--no-fallback", *self.flags]
        return json.loads(
            subprocess.check_output([*command, "-i", "input.npy", "--json", *flags], cwd=self.folder)
        )

    def prepare(self, precision: str, target: str) -> None:
        """Fills the cache, and requires that no step is left to the CPU."""
        on_cpu = [
            step["op"] for step in self.run(precision, target, "--info")["steps"] if step["target"] == "cpu"
        ]
        if on_cpu:
            raise AssertionError(f"{self.folder.name} has steps on the CPU: {on_cpu}")

    def bench(self, precision: str, target: str, expected: torch.Tensor, tolerance: float) -> Any:
        report = self.run(precision, target, "--bench", "-o", ".")
        slack = tolerance * float(expected.abs().max())
        np.testing.assert_allclose(np.load(self.folder / "output_0.npy"), expected.numpy(), atol=slack)
        return report


def time_pytorch(
    model: torch.nn.Module, picture: torch.Tensor, is_half: bool
) -> tuple[float, float, torch.Tensor]:
    """Eager, then graph replay, and the output. In f16 PyTorch is fastest with channels last."""
    form = {"dtype": torch.float16, "memory_format": torch.channels_last} if is_half else {}
    model, resident = copy.deepcopy(model).to("cuda", **form), picture.to("cuda", **form)
    eager = median_ms(lambda: model(resident))
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        result = model(resident)
    return eager, median_ms(graph.replay), result.float().cpu()


def compare(ours: Onnxplan, model: torch.nn.Module, picture: torch.Tensor) -> None:
    expected = model(picture)
    for precision in ("f32", "f16"):
        eager, replay, theirs = time_pytorch(model, picture, precision == "f16")
        tolerance = max(TOLERANCE, 2 * float((theirs - expected).abs().max() / expected.abs().max()))
        report = ours.bench(precision, "cl", expected, tolerance)
        ms = report["resident_ms"]
        cells = [ours.folder.name, precision, f"{ms:.2f}", f"{eager:.2f} ({eager / ms:.2f}x)"]
        cells += [f"{replay:.2f} ({replay / ms:.2f}x)", f"{report['median_ms']:.2f}"]
        cells.append(f"{report['load_ms'] - report['context_ms'] + report['first_ms']:.0f}")
        if precision == "f32":
            gles = ours.bench(precision, "gles", expected, TOLERANCE)["resident_ms"]
            cells.append(f"{gles:.2f} ({gles / ms:.2f} of cl)")
        print("|", " | ".join(cells), "|", flush=True)


def time_clblast(left: np.ndarray, right: np.ndarray) -> float:
    """On the first platform's first GPU, with both matrices there already."""
    cl, clblast = ctypes.CDLL("libOpenCL.so.1"), ctypes.CDLL("libclblast.so.1")
    pointer, size, flags = ctypes.c_void_p, ctypes.c_size_t, ctypes.c_uint64
    cl.clCreateContext.restype = cl.clCreateCommandQueue.restype = cl.clCreateBuffer.restype = pointer
    gpu, copy_host_memory, row_major, plain = flags(4), flags(32), 101, 111
    platform, device = pointer(), pointer()
    cl.clGetPlatformIDs(1, ctypes.byref(platform), None)
    cl.clGetDeviceIDs(platform, gpu, 1, ctypes.byref(device), None)
    context = pointer(cl.clCreateContext(None, 1, ctypes.byref(device), None, None, None))
    queue = pointer(cl.clCreateCommandQueue(context, device, flags(0), None))
    a, b, c = (
        (
            pointer(
                cl.clCreateBuffer(context, copy_host_memory, size(m.nbytes), pointer(m.ctypes.data), None)
            ),
            size(0),
            size(GEMM_SIDE),
        )
        for m in (left, right, left)
    )

    def multiply() -> None:
        sides, one, zero = [size(GEMM_SIDE)] * 3, ctypes.c_float(1), ctypes.c_float(0)
        status = clblast.CLBlastSgemm(
            row_major, plain, plain, *sides, one, *a, *b, zero, *c, ctypes.byref(queue), None
        )
        if status != 0:
            raise AssertionError(f"CLBlast failed with status {status}")

    return median_ms(multiply, lambda: cl.clFinish(queue))


class Square(torch.nn.Module):
    """A product whose columns are then averaged, so that reading 64 MiB back is not what gets timed."""

    def __init__(self) -> None:
        super().__init__()
        self.right = torch.nn.Parameter(torch.randn(GEMM_SIDE, GEMM_SIDE))

    def forward(self, left: torch.Tensor) -> torch.Tensor:
        return (left @ self.right).mean(1)


def compare_gemm(ours: Onnxplan) -> None:
    model, left = Square(), torch.randn(GEMM_SIDE, GEMM_SIDE)
    ours.export(model, left)
    ours.compile("f32")
    ms = ours.bench("f32", "cl", model(left), TOLERANCE)["resident_ms"]
    theirs = time_clblast(left.numpy(), model.right.detach().numpy())
    print(f"\nfp32 GEMM at {GEMM_SIDE}: onnxplan {ms:.2f} ms, CLBlast {theirs:.2f} ms ({theirs / ms:.2f}x)")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tools", type=Path, help="the folder of onnxc and onnxrun")
    parser.add_argument("flags", nargs="*", help="more flags for onnxrun")
    arguments = parser.parse_args()
    torch.set_grad_enabled(False)
    torch.backends.cudnn.benchmark = True
    torch.backends.cudnn.allow_tf32 = torch.backends.cuda.matmul.allow_tf32 = False
    with tempfile.TemporaryDirectory() as folder:
        cases = []
        for name in ("resnet50", "mobilenet_v2"):
            model = seeded(name)
            for batch in (1, 32):
                ours = Onnxplan(arguments.tools.resolve(), Path(folder, f"{name} x{batch}"), arguments.flags)
                cases.append((ours, model, torch.randn(batch, 3, 224, 224)))
                ours.export(*cases[-1][1:])
                ours.compile("f32")
                ours.compile("f16")
        # The tuner must have the GPU to itself.
        with ThreadPoolExecutor(1 if "--tune" in arguments.flags else None) as pool:
            forms = [("f32", "cl"), ("f16", "cl"), ("f32", "gles")]
            for job in [pool.submit(ours.prepare, *form) for ours, _, _ in cases for form in forms]:
                job.result()
        print(f"{torch.cuda.get_device_name()}, PyTorch {torch.__version__}; median ms, and ratios\n")
        print(
            "| model | type | cl | eager | replay | cl with upload | first result | gles |\n"
            + "| --- " * 8
            + "|"
        )
        for case in cases:
            compare(*case)
        compare_gemm(Onnxplan(arguments.tools.resolve(), Path(folder, "gemm"), arguments.flags))


if __name__ == "__main__":
    main()
