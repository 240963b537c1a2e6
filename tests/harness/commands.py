"""Calls onnxc and onnxrun as a user would."""

import json
import os
import subprocess
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import onnx

from harness.cases import Case, in_numeric_order
from harness.compare import Array, assert_all_close
from harness.oracle import Oracle

ROOT = Path(__file__).resolve().parents[2]
BUILD = ROOT / os.environ.get("ONNXPLAN_BUILD", "build")
ARM_BUILD = ROOT / os.environ.get("ONNXPLAN_ARM_BUILD", "build-arm64")
ARM_CPUS = ("cortex-a53", "cortex-a76", "max")  # Base NEON; dot product and fp16; i8mm.
HALF_ARITHMETIC = ("--emulate-f16",)  # On an Arm core that has it, this changes nothing.

# A sanitizer's usual exit status, 1, would pass for a refusal.
SANITIZER_OPTIONS = dict.fromkeys(("ASAN_OPTIONS", "UBSAN_OPTIONS"), "exitcode=99:halt_on_error=1")
TIMEOUT_SECONDS = 900

Argument = str | int | Path
Model = onnx.ModelProto | Path
Finished = subprocess.CompletedProcess[str]


class CommandError(AssertionError):
    """A command ended with another exit status than the expected one."""

    def __init__(self, finished: Finished, expected: int) -> None:
        command = " ".join(finished.args)
        super().__init__(f"exit {finished.returncode}, expected {expected}: {command}\n{finished.stderr}")
        self.status = finished.returncode
        self.stderr = finished.stderr


def call(*command: Argument, status: int | None = 0) -> Finished:
    """Runs a command and requires that exit status, or any for None."""
    finished = subprocess.run(
        [str(word) for word in command],
        capture_output=True,
        errors="replace",
        text=True,
        timeout=TIMEOUT_SECONDS,
        env=SANITIZER_OPTIONS | dict(os.environ),
        check=False,
    )
    if status is not None and finished.returncode != status:
        raise CommandError(finished, status)
    return finished


@dataclass(frozen=True)
class Commands:
    """The two commands, and a folder for the files that pass between them."""

    scratch: Path
    runner: tuple[Argument, ...] = (BUILD / "tools/onnxrun",)

    def on_arm(self, cpu: str) -> "Commands":
        """Still compiles on the host, but runs plans with the AArch64 build under QEMU."""
        emulator = ("qemu-aarch64", "-L", "/usr/aarch64-linux-gnu", "-cpu", cpu)
        return replace(self, runner=(*emulator, ARM_BUILD / "tools/onnxrun"))

    def onnxc(self, *arguments: Argument, status: int | None = 0) -> Finished:
        return call(BUILD / "tools/onnxc", *arguments, status=status)

    def onnxrun(self, *arguments: Argument, status: int | None = 0) -> Finished:
        return call(*self.runner, *arguments, status=status)

    def save(self, model: Model) -> Path:
        """Returns the model's file, which it writes first for a model in memory."""
        if isinstance(model, Path):
            return model
        file = self._new_folder() / "model.onnx"
        onnx.save(model, file)
        return file

    def compile(self, model: Model, *flags: Argument) -> Path:
        plan = self._new_folder() / "model.plan"
        self.onnxc(self.save(model), "-o", plan, *flags)
        return plan

    def refusal(self, model: Model, *flags: Argument) -> str:
        """Requires that onnxc refuses the model, and returns its message."""
        return self.onnxc(self.save(model), "-o", self._new_folder() / "model.plan", *flags, status=1).stderr

    def input_flags(self, inputs: Sequence[Array]) -> list[Argument]:
        """Saves the arrays, and returns the flags that bind them in the model's order."""
        folder = self._new_folder()
        flags: list[Argument] = []
        for index, array in enumerate(inputs):
            np.save(folder / f"input_{index}.npy", array)
            flags += ["-i", folder / f"input_{index}.npy"]
        return flags

    def save_samples(self, samples: Sequence[Array]) -> Path:
        """Returns a folder that calibrates a model of one input."""
        folder = self._new_folder()
        for index, array in enumerate(samples):
            np.save(folder / f"{index:05}.npy", array)
        return folder

    def run(self, plan: Path, inputs: Sequence[Array], *flags: Argument) -> list[Array]:
        folder = self._new_folder()
        self.onnxrun(plan, *self.input_flags(inputs), "-o", folder, *flags)
        return [np.load(file) for file in in_numeric_order(folder, "output_*.npy")]

    def info(self, plan: Path, *flags: Argument) -> Any:
        return json.loads(self.onnxrun(plan, "--info", "--json", *flags).stdout)

    def check_case(
        self,
        folder: Path,
        compile_flags: Sequence[Argument] = (),
        run_flags: Sequence[Argument] = (),
        tolerance: float = 0,
    ) -> Path:
        """Requires that one plan gives the outputs of all of a case's data sets. Returns the plan."""
        case = Case(folder)
        data_sets = list(case.data_sets())
        if not data_sets:
            raise AssertionError(f"{folder} has no data set")
        plan = self.compile(case.model, *case.flags, *compile_flags)
        for number, data in enumerate(data_sets):
            outputs = self.run(plan, data.inputs, *run_flags)
            assert_all_close(outputs, data.outputs, max(tolerance, case.tolerance), f"data set {number}")
            if (axis := case.axis_of_parts) is not None:
                for found, expected in zip(outputs, data.outputs, strict=True):
                    parts = np.unstack(found, axis=axis), np.unstack(expected, axis=axis)
                    assert_all_close(*parts, case.tolerance, f"the parts in data set {number}")
        return plan

    def check_model(
        self,
        model: Model,
        inputs: Sequence[Array],
        compile_flags: Sequence[Argument] = (),
        run_flags: Sequence[Argument] = (),
        tolerance: float = 0,
    ) -> Path:
        """Requires that the model's plan gives onnxruntime's outputs. Returns the plan."""
        plan = self.compile(model, *compile_flags)
        assert_all_close(self.run(plan, inputs, *run_flags), Oracle(model).run(inputs), tolerance)
        return plan

    def _new_folder(self) -> Path:
        return Path(tempfile.mkdtemp(dir=self.scratch))
