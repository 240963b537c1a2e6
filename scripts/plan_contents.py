"""Prints what the given plans use, for -Dplans: their operators, and "8-bit" and "f16" if they have those.

A cross build has no onnxplan that runs on the host, so flatc turns each plan's table into JSON.
"""

import json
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
FIELDS = "program|values|element|steps|op|half|bodies"


def contents(program: dict[str, Any]) -> Iterator[str]:
    if any(value.get("element") in BYTE_ELEMENTS for value in program.get("values", [])):
        yield "8-bit"
    for step in program.get("steps", []):
        if not step["op"].isalnum():  # It goes into the source.
            raise ValueError(f"{step['op']!r} is no operator's name")
        yield step["op"]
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
        # flatc leaves deprecated fields out. The others hold infinities and any bytes, which JSON cannot.
        others = re.compile(rf"^(  (?!(?:{FIELDS}):)\w+: [^;]+);", re.MULTILINE)
        schema.write_text(others.sub(r"\1 (deprecated);", SCHEMA.read_text()))
        flatc = ["flatc", "--json", "--strict-json", "--raw-binary", "-o", folder]
        subprocess.run([*flatc, schema, "--", table], check=True)
        return json.loads(table.with_suffix(".json").read_text())["program"]


def main() -> None:
    kept: set[str] = set()
    for name in sys.argv[1:]:
        try:
            kept.update(contents(read_program(Path(name))))
        except (OSError, ValueError, KeyError, struct.error, subprocess.CalledProcessError) as error:
            sys.exit(f"{name} cannot be read as a plan: {error}")
    print(*sorted(kept))


if __name__ == "__main__":
    main()
