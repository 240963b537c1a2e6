"""ONNX's node tests as cases. Its wheel holds the code that generates them, whose output is cached."""

import fcntl
import os
import shutil
import warnings
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from onnx import numpy_helper
from onnx.backend.test.case.node import collect_testcases

from harness.cases import Case, DataSet, find_cases
from harness.compare import Array

CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "onnxplan"
NPY_TYPES = {"FLOAT16", "FLOAT", "DOUBLE", "BOOL"} | {
    f"{u}INT{n}" for u in ("", "U") for n in (8, 16, 32, 64)
}


def npy_holds(graph: onnx.GraphProto) -> bool:
    values = [*graph.input, *graph.output]
    return all(onnx.TensorProto.DataType.Name(v.type.tensor_type.elem_type) in NPY_TYPES for v in values)


def as_array(value: Any) -> Array:
    return numpy_helper.to_array(value) if isinstance(value, onnx.TensorProto) else np.asarray(value)


def generate(folder: Path) -> None:
    # The generators overflow and divide by zero on purpose.
    with warnings.catch_warnings(action="ignore"):
        tests = collect_testcases()
    for test in tests:
        assert test.model and test.data_sets
        if not npy_holds(test.model.graph):
            continue
        case = Case(folder / test.name)
        for number, sides in enumerate(test.data_sets):
            case.write_data_set(number, DataSet(*([as_array(value) for value in side] for side in sides)))
        onnx.save(test.model, case.model)


def node_cases() -> list[Case]:
    """Those whose inputs and outputs .npy files can hold."""
    folder = CACHE / f"node-tests-{onnx.__version__}"
    CACHE.mkdir(parents=True, exist_ok=True)
    # Parallel workers all come here at once.
    with (CACHE / "node-tests.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not folder.exists():
            partial = CACHE / "node-tests.partial"
            shutil.rmtree(partial, ignore_errors=True)
            generate(partial)
            partial.rename(folder)
    return find_cases(folder)
