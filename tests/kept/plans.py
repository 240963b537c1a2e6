"""The plans that every later build must run. `python -m kept.plans` adds one, and never replaces one."""

import argparse
import hashlib
import shutil
import tempfile
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from harness.cases import Case, DataSet
from harness.commands import Commands

FOLDER = Path(__file__).parent
# As `sha256sum` writes them.
SUMS = FOLDER / "SHA256SUMS"


def kept_plans() -> list[Path]:
    return sorted(FOLDER.glob("version-*/*.plan"))


def data_of(plan: Path) -> DataSet:
    with np.load(plan.with_suffix(".npz")) as arrays:
        inputs, outputs = (
            [arrays[name] for name in arrays.files if name.startswith(role)] for role in ("input", "output")
        )
    return DataSet(inputs, outputs)


def sum_line(file: Path) -> str:
    return f"{hashlib.sha256(file.read_bytes()).hexdigest()}  {file.relative_to(FOLDER)}"


def keep(case: Case, flags: Sequence[str]) -> None:
    """Stores the case's plan, its first data set, and its model, which only shows what the plan computes."""
    with tempfile.TemporaryDirectory() as scratch:
        compiled = Commands(Path(scratch)).compile(case.model, *flags).read_bytes()
    plan = FOLDER / f"version-{int.from_bytes(compiled[8:12], 'little')}" / f"{case.name}.plan"
    plan.parent.mkdir(exist_ok=True)
    with plan.open("xb") as file:
        file.write(compiled)
    data = next(case.data_sets())
    arrays = {f"input_{index}": array for index, array in enumerate(data.inputs)}
    arrays |= {f"output_{index}": array for index, array in enumerate(data.outputs)}
    np.savez_compressed(plan.with_suffix(".npz"), allow_pickle=False, **arrays)
    shutil.copy(case.model, plan.with_suffix(".onnx"))
    with SUMS.open("a") as sums:
        sums.writelines(sum_line(plan.with_suffix(suffix)) + "\n" for suffix in (".plan", ".npz", ".onnx"))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("case", type=Path, help="in ONNX's test layout, with outputs from another runner")
    parser.add_argument("flags", nargs=argparse.REMAINDER, help="for onnxc")
    arguments = parser.parse_args()
    keep(Case(arguments.case), arguments.flags)
