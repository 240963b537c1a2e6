"""Checks and times the GPU targets against PyTorch with cuDNN, and against CLBlast, on an NVIDIA GPU.

Needs PyTorch with CUDA, torchvision, onnx and libclblast:
python tests/bench/gpu.py build/tools [-- ONNXRUN_FLAG...]
"""

import argparse
import copy
import ctypes
import itertools
import json
import multiprocessing
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import torch
import torchvision
from torch.fx.experimental.optimization import fuse

MODELS = ("resnet50", "mobilenet_v2")
BATCHES = (1, 32)
INPUT = "samples/input.npy"  # It also calibrates the 8-bit plan, whose output must be the CPU's.
RUNS = 100
GEMM_SIDE = 4096
# A share of the largest output. In f16 the bound is twice what PyTorch's own f16 is off by.
TOLERANCE = 1e-3


@cache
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
        (self.folder / "samples").mkdir(parents=True)
        torch.onnx.export(model, (array,), self.folder / "model.onnx", dynamo=False)
        np.save(self.folder / INPUT, array.numpy())
        np.save(self.folder / "expected.npy", model(array).numpy())

    def array(self, name: str) -> torch.Tensor:
        return torch.from_numpy(np.load(self.folder / name))

    def compile(self, precision: str) -> None:
        flags = {"f32": [], "f16": ["--type", "f16"], "u8": ["--type", "qasymm8", "--calibrate", "samples"]}
        command = [str(self.tools / "onnxc"), "model.onnx", "-o", precision, *flags[precision]]
        subprocess.run(command, cwd=self.folder, check=True, capture_output=True)

    def run(self, precision: str, target: str, *flags: str) -> str:
        command = [str(self.tools / "onnxrun"), precision, "--target", target, "--no-fallback", "-i", INPUT]
        more = self.flags if target != "cpu" else []
        return subprocess.check_output([*command, *more, *flags], cwd=self.folder, text=True)

    def fill_cache(self, precision: str, target: str) -> None:
        """Also requires that no step is left to the CPU."""
        steps = json.loads(self.run(precision, target, "--info", "--json"))["steps"]
        if on_cpu := [step["op"] for step in steps if step["target"] == "cpu"]:
            raise AssertionError(f"{self.folder.name} has steps on the CPU: {on_cpu}")

    def bench(self, precision: str, target: str, expected: torch.Tensor, tolerance: float) -> Any:
        report = json.loads(self.run(precision, target, "--bench", "--json", "-o", "."))
        slack = tolerance * float(expected.abs().max())
        np.testing.assert_allclose(self.array("output_0.npy"), expected, atol=slack)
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


def ratio(theirs: float, ours: float) -> str:
    return f"{theirs:.2f} ({theirs / ours:.2f}x)"


def print_row(ours: Onnxplan, precision: str, report: Any, *peers: float | None) -> None:
    ms = report["resident_ms"]
    cells = [ours.folder.name, precision, f"{ms:.2f}", *(ratio(peer, ms) if peer else "" for peer in peers)]
    cells.append(f"{report['median_ms']:.2f}")
    cells.append(f"{report['load_ms'] - report['context_ms'] + report['first_ms']:.0f}")
    print("|", " | ".join(cells), "|", flush=True)


def compare(ours: Onnxplan, model: torch.nn.Module) -> None:
    expected = ours.array("expected.npy")
    eager, replay, _ = time_pytorch(model, ours.array(INPUT), is_half=False)
    gles = ours.bench("f32", "gles", expected, TOLERANCE)["resident_ms"]
    print_row(ours, "f32", ours.bench("f32", "cl", expected, TOLERANCE), eager, replay, gles)

    eager, replay, theirs = time_pytorch(model, ours.array(INPUT), is_half=True)
    tolerance = max(TOLERANCE, 2 * float((theirs - expected).abs().max() / expected.abs().max()))
    print_row(ours, "f16", ours.bench("f16", "cl", expected, tolerance), eager, replay, None)

    ours.run("u8", "cpu", "-o", ".")
    print_row(ours, "u8", ours.bench("u8", "cl", ours.array("output_0.npy"), 0), None, None, None)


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
    ms = ours.bench("f32", "cl", ours.array("expected.npy"), TOLERANCE)["resident_ms"]
    matrix = ours.array(INPUT).numpy()
    print(
        f"\nfp32 GEMM at {GEMM_SIDE}: onnxplan {ms:.2f} ms, CLBlast {ratio(time_clblast(matrix, matrix), ms)}"
    )


def export(ours: Onnxplan, name: str, batch: int) -> None:
    torch.set_grad_enabled(False)
    torch.set_num_threads(2)
    if name == "gemm":
        ours.export(Square(), torch.randn(GEMM_SIDE, GEMM_SIDE))
    else:
        ours.export(seeded(name), torch.randn(batch, 3, 224, 224))


def prepare(tools: Path, folder: Path, flags: list[str]) -> list[tuple[str, Onnxplan]]:
    """Exports and compiles each model, and builds its kernels. It forks, so PyTorch must not have run yet."""
    names, batches = zip(*itertools.product(MODELS, BATCHES), ("gemm", 1), strict=True)
    cases = [Onnxplan(tools, folder / f"{n} x{b}", flags) for n, b in zip(names, batches, strict=True)]
    with ProcessPoolExecutor(len(cases), multiprocessing.get_context("fork")) as processes:
        list(processes.map(export, cases, names, batches))
    plans = [(ours, precision) for ours in cases[:-1] for precision in ("f32", "f16", "u8")]
    plans.append((cases[-1], "f32"))
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda plan: plan[0].compile(plan[1]), plans))
    runs = [(*plan, "cl") for plan in plans] + [(ours, "f32", "gles") for ours in cases[:-1]]
    with ThreadPoolExecutor(1 if "--tune" in flags else None) as pool:  # The tuner needs the GPU to itself.
        list(pool.map(lambda run: run[0].fill_cache(*run[1:]), runs))
    return list(zip(names, cases, strict=True))


def start_pytorch() -> None:
    torch.set_grad_enabled(False)
    torch.backends.cudnn.benchmark = True
    torch.backends.cudnn.allow_tf32 = torch.backends.cuda.matmul.allow_tf32 = False
    print(f"{torch.cuda.get_device_name()}, PyTorch {torch.__version__}; median ms, and ratios to cl\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tools", type=Path, help="the folder of onnxc and onnxrun")
    parser.add_argument("flags", nargs="*", help="more flags for onnxrun")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        *networks, (_, gemm) = prepare(arguments.tools.resolve(), Path(folder), arguments.flags)
        start_pytorch()
        print("| model | type | cl | eager | replay | gles | cl with upload | first result |")
        print("| --- " * 8 + "|")
        for name, ours in networks:
            compare(ours, seeded(name))
        compare_gemm(gemm)


if __name__ == "__main__":
    main()
