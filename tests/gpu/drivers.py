"""The drivers that tests run on, each chosen through the environment."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from harness.commands import Argument, Commands

CL = ["--target", "cl", "--no-fallback"]
GLES = ["--target", "gles", "--no-fallback"]


@dataclass(frozen=True)
class Driver:
    flags: Sequence[str]
    is_exact: bool  # Its integer steps must give the CPU's bytes.

    def operators_on_cpu(self, commands: Commands, plan: Path, *flags: Argument) -> set[str]:
        steps = commands.info(plan, *self.flags, *flags)["steps"]
        return {step["op"] for step in steps if step["target"] == "cpu"}
