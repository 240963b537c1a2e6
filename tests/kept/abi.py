"""Lists what a compiled app has taken from the C headers. `python -m kept.abi` prints it, for abi.txt."""

import re
import tempfile
from pathlib import Path

from harness.commands import ROOT, call

INCLUDE = ROOT / "include"
HEADERS = sorted(file.name for file in (INCLUDE / "onnxplan").glob("*.h") if not file.stem.endswith("_cpp"))


def probe_source() -> str:
    """A program that prints each constant's value, and each field's offset and size."""
    text = re.sub(r"//.*", "", "".join((INCLUDE / "onnxplan" / name).read_text() for name in HEADERS))
    lines = [f'printf("{name} = %d\\n", {name});' for name in re.findall(r"(ONNXPLAN_\w+) = -?\d", text)]
    lines += [
        f'printf("{name}: %zu bytes\\n", sizeof({name}));' for name in re.findall(r"typedef \w+ (\w+);", text)
    ]
    for struct, body in re.findall(r"typedef struct (\w+) \{(.*?)\}", text, re.DOTALL):
        for field in re.sub(r" ONNXPLAN_\w+(\(\w+\))?|\[\w+\]", "", body).split(";")[:-1]:
            name = re.findall(r"\(\*(\w+)\)", field) or re.findall(r"\w+$", field)
            member = f"(({struct}*)0)->{name[0]}"
            lines.append(
                f'printf("{struct}.{name[0]}: %zu bytes at %zu\\n", sizeof({member}), (size_t)&{member});'
            )
    includes = "".join(f"#include <onnxplan/{name}>\n" for name in HEADERS)
    return includes + "#include <stdio.h>\nint main(void) {\n" + "\n".join(lines) + "}\n"


def present_abi() -> list[str]:
    with tempfile.TemporaryDirectory() as scratch:
        source, prototypes, probe = (Path(scratch) / name for name in ("probe.c", "prototypes", "probe"))
        source.write_text(probe_source())
        call("gcc", "-I", INCLUDE, "-aux-info", prototypes, source, "-o", probe)
        functions = re.findall(r"extern (.*\bonnxplan_\w+ \(.*);", prototypes.read_text())
        return [*functions, *call(probe).stdout.splitlines()]


if __name__ == "__main__":
    print("# Later releases only add lines to this.", *present_abi(), sep="\n")
