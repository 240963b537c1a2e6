"""Prints what the given plans use, for -Dplans: their operators, and the other words of kernels/selection.h.

A cross build has no onnxplan that runs on the host, so flatc turns each plan's table into JSON.
"""

import json
import math
import re
import struct
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

SCHEMA = Path(__file__).parents[1] / "runtime/plan/plan.fbs"
HEADER = struct.Struct("<8s16xQ32x")  # The magic and the table's size: runtime/plan/header.h.
BYTE_ELEMENTS = (2, 3)
NARROW_OUTPUTS = 8  # Half a panel, as in Narrow::fits. A mismatch would cost only speed.
FIELDS = "program|values|element|shape|dims|steps|op|attributes|integers|word|inputs|half|bodies"
C_ESCAPE = re.compile(r"(?<!\\)((?:\\\\)*)\\x")


def window_kinds(attributes: dict[str, Any], weights: list[int]) -> Iterator[str]:
    if len(weights) < 3 or min(weights) < 0:  # They are not known until the run.
        yield from ("dense-windows", "groups", "wide-depthwise")
        return
    outputs, inputs, *window = weights
    [groups] = attributes.get("group", [1])
    if groups != 1:
        yield from ["groups"] if inputs > 1 or outputs > groups else []
    elif math.prod(window) > 1 and (inputs > 4 or 1 in attributes.get("strides", [1])):
        yield "dense-windows"
    if inputs == 1 and window[-1] > 3:
        yield "wide-depthwise"


def details(step: dict[str, Any], values: list[dict[str, Any]]) -> Iterator[str]:
    attributes = {
        each["name"]: each.get("word") or each.get("integers") for each in step.get("attributes", [])
    }
    if attributes.get("activation", "Clip") not in ("Clip", "Relu"):
        yield "curves"
    if step["op"] == "Reduce" and attributes.get("kind", "Sum") not in ("Sum", "Mean"):
        yield from ("reductions", "curves")
    if step["op"] in ("Conv", "ConvTranspose", "Linear"):
        weights = values[step["inputs"][1]].get("shape", {}).get("dims", [])
        if not weights or weights[0] <= NARROW_OUTPUTS:
            yield "narrow"
        if step["op"] != "Linear":
            yield from window_kinds(attributes, weights)


def contents(program: dict[str, Any]) -> Iterator[str]:
    if any(value.get("element") in BYTE_ELEMENTS for value in program.get("values", [])):
        yield "8-bit"
    for step in program.get("steps", []):
        if not step["op"].isalnum():  # It goes into the source.
            raise ValueError(f"{step['op']!r} is no operator's name")
        yield step["op"]
        yield from details(step, program["values"])
        if step.get("half"):
            yield from ("f16", "Cast")  # An executor puts casts around the steps that it runs in f16.
        for body in step.get("bodies", []):
            yield from contents(body)


def read_program(path: Path) -> Any:
    with path.open("rb") as file, tempfile.TemporaryDirectory() as folder:
        magic, table_bytes = HEADER.unpack(file.read(HEADER.size))
        if magic != b"ONNXPLAN" or table_bytes > path.stat().st_size:
            raise ValueError("onnxc makes one from an ONNX model")
        table, schema = Path(folder) / "table", Path(folder) / "plan.fbs"
        table.write_bytes(file.read(table_bytes))
        # flatc leaves deprecated fields out. The others hold infinities, which JSON cannot.
        others = re.compile(rf"^(  (?!(?:{FIELDS}):|name: string;\n  integers)\w+: [^;]+);", re.MULTILINE)
        schema.write_text(others.sub(r"\1 (deprecated);", SCHEMA.read_text()))
        flatc = ["flatc", "--json", "--strict-json", "--raw-binary", "--allow-non-utf8", "-o", folder]
        subprocess.run([*flatc, schema, "--", table], check=True)
        # A custom operator's word may hold any bytes, which flatc escapes as C does.
        return json.loads(C_ESCAPE.sub(r"\1\\u00", table.with_suffix(".json").read_text()))["program"]


def main() -> None:
    kept: set[str] = set()
    for name in sys.argv[1:]:
        try:
            kept.update(contents(read_program(Path(name))))
        except (OSError, ValueError, LookupError, struct.error, subprocess.CalledProcessError) as error:
            sys.exit(f"{name} cannot be read as a plan: {error}")
    print(*sorted(kept))


if __name__ == "__main__":
    main()
