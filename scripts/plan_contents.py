"""Prints what the given plans use, for -Dplans: their operators, and "8-bit" and "f16" if they have those.

It reads the table by hand, since a cross build has no onnxplan that runs on the host.
"""

import struct
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

HEADER = struct.Struct("<8s16xQ32x")  # The magic and the table's size: runtime/plan/header.h.
# The places of fields in runtime/plan/plan.fbs, which never change.
PLAN_PROGRAM = 0
PROGRAM_VALUES, PROGRAM_STEPS = 0, 1
VALUE_ELEMENT = 1
STEP_OP, STEP_BODIES, STEP_HALF = 0, 5, 9
BYTE_ELEMENTS = (2, 3)


@dataclass(frozen=True)
class Table:
    """A FlatBuffers table. Each method takes a field's place."""

    data: bytes
    start: int

    def number(self, form: str, at: int) -> int:
        return int(struct.unpack_from("<" + form, self.data, at)[0])

    def address(self, field: int) -> int | None:
        directory = self.start - self.number("i", self.start)
        entry = 4 + 2 * field
        offset = self.number("H", directory + entry) if entry < self.number("H", directory) else 0
        return self.start + offset if offset else None

    def byte(self, field: int) -> int:
        at = self.address(field)
        return self.data[at] if at else 0

    def target(self, field: int) -> int:
        at = self.address(field)
        return at + self.number("I", at) if at else 0

    def string(self, field: int) -> str:
        at = self.target(field)
        return self.data[at + 4 : at + 4 + self.number("I", at)].decode()

    def tables(self, field: int) -> list["Table"]:
        at = self.target(field)
        entries = range(at + 4, at + 4 + 4 * self.number("I", at), 4) if at else ()
        return [Table(self.data, entry + self.number("I", entry)) for entry in entries]


def contents(program: Table) -> Iterator[str]:
    if any(value.byte(VALUE_ELEMENT) in BYTE_ELEMENTS for value in program.tables(PROGRAM_VALUES)):
        yield "8-bit"
    for step in program.tables(PROGRAM_STEPS):
        name = step.string(STEP_OP)
        if not name.isalnum():  # It goes into the source.
            raise ValueError(f"{name!r} is no operator's name")
        yield name
        if step.byte(STEP_HALF):
            yield from ("f16", "Cast")  # An executor puts casts around the steps that it runs in f16.
        for body in step.tables(STEP_BODIES):
            yield from contents(body)


def read_program(path: Path) -> Table:
    with path.open("rb") as file:
        magic, table_bytes = HEADER.unpack(file.read(HEADER.size))
        if magic != b"ONNXPLAN" or table_bytes > path.stat().st_size:
            raise ValueError("onnxc makes one from an ONNX model")
        table = file.read(table_bytes)
    plan = Table(table, int.from_bytes(table[:4], "little"))
    return Table(table, plan.target(PLAN_PROGRAM))


def main() -> None:
    kept: set[str] = set()
    for name in sys.argv[1:]:
        try:
            kept.update(contents(read_program(Path(name))))
        except (OSError, ValueError, IndexError, struct.error) as error:
            sys.exit(f"{name} cannot be read as a plan: {error}")
    print(*sorted(kept))


if __name__ == "__main__":
    main()
