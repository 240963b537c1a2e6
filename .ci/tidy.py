"""Runs clang-tidy on those of the given C and C++ files that have not yet passed it in their present form."""

import argparse
import hashlib
import json
import os
import re
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

TIDY = "clang-tidy-19"
NATIVE_BUILD, ARM_BUILD = Path("build"), Path("build-arm64")


@cache
def text_of(file: Path) -> str:
    return file.read_text()


@cache
def settings() -> str:
    return subprocess.check_output([TIDY, "--version"], text=True) + text_of(Path(".clang-tidy"))


@dataclass(frozen=True)
class Unit:
    """One compilation of a folder or a lone file. Kernels have one for each instruction set."""

    build: Path
    source: Path
    command: str

    @cached_property
    def files(self) -> list[Path]:
        """The source and the project's headers that it reaches, generated ones too."""
        roots = [self.build / word[2:] for word in shlex.split(self.command) if word.startswith("-I")]
        found = [self.source]
        for file in found:
            for name in re.findall(r'^\s*#\s*include\s*["<](.+?)[">]', text_of(file), re.MULTILINE):
                paths = (Path(os.path.normpath(root / name)) for root in (file.parent, *roots))
                header = next((path for path in paths if not path.is_absolute() and path.is_file()), None)
                if header and header not in found:
                    found.append(header)
        return found

    def fingerprint(self) -> str:
        parts = [settings(), *self.flags(), *map(text_of, self.files)]
        return hashlib.sha256("\0".join(parts).encode()).hexdigest()

    def flags(self) -> list[str]:
        """Meson's command is [ccache] COMPILER FLAG... -MD and then the names of its files."""
        without_precompiled_header = re.sub(r"-fpch-preprocess -include \S+", "", self.command)
        words = shlex.split(without_precompiled_header.removeprefix("ccache "))
        target = ["--target=aarch64-linux-gnu"] if self.build == ARM_BUILD else []
        return [*target, *words[1 : words.index("-MD")]]

    def has_arm_code(self) -> bool:
        uses_neon = any("<arm_neon.h>" in text_of(file) for file in self.files)
        return uses_neon or any("__aarch64__" in text_of(file) for file in self.sources)

    @property
    def sources(self) -> list[Path]:
        return [file for file in self.files if file.suffix != ".h" and not file.is_relative_to(self.build)]


def units_in(build: Path) -> list[Unit]:
    database = build / "compile_commands.json"
    entries = json.loads(database.read_text()) if database.exists() else []
    units = [
        Unit(build, Path(os.path.normpath(build / entry["file"])), entry["command"]) for entry in entries
    ]
    # A folder's unit exists once something has been built from it. A precompiled header has no sources.
    return [unit for unit in units if unit.source.exists() and unit.sources]


def choose_units(files: list[Path]) -> list[Unit]:
    """Every unit of the sources, and for a header that none of those reaches, the smallest that does."""
    units = units_in(NATIVE_BUILD)
    native = {source for unit in units for source in unit.sources}
    units += [unit for unit in units_in(ARM_BUILD) if unit.sources[0] not in native or unit.has_arm_code()]

    chosen = [unit for unit in units if set(unit.sources) & set(files)]
    for file in files:
        if not any(file in unit.files for unit in chosen):
            readers = [unit for unit in units if file in unit.files]
            if readers:
                chosen.append(min(readers, key=lambda unit: len(unit.files)))
            else:
                print(f"{file}: not checked, since neither {NATIVE_BUILD}/ nor {ARM_BUILD}/ compiles it")
    return chosen


def check(unit: Unit, record: Path) -> list[str]:
    """Returns the findings, each with its notes and its excerpt, or records that there are none."""
    command = [TIDY, "--quiet", f"../{unit.source}", "--", *unit.flags()]
    finished = subprocess.run(command, cwd=unit.build, capture_output=True, text=True, check=False)
    if finished.returncode:
        return re.split(r"\n(?=\S+: error: )", (finished.stdout or finished.stderr).strip())
    record.touch()
    return []


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cache", type=Path, required=True, help="the folder that remembers what passed")
    parser.add_argument("files", nargs="+", type=Path, help="relative to the repository's root")
    args = parser.parse_args()
    if not (NATIVE_BUILD / "compile_commands.json").exists():
        parser.error(f"{NATIVE_BUILD}/ is not configured; tests/run does that")

    args.cache.mkdir(parents=True, exist_ok=True)
    units = {args.cache / unit.fingerprint(): unit for unit in choose_units(args.files)}
    due = {record: unit for record, unit in units.items() if not record.exists()}
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        # A finding in a header comes back from every unit that reaches it.
        findings = {finding for found in pool.map(check, due.values(), due.keys()) for finding in found}
    for finding in sorted(findings):
        print(finding)
    print(
        f"clang-tidy: {len(due)} units checked, {len(units) - len(due)} unchanged, {len(findings)} findings"
    )
    return 1 if findings else 0


if __name__ == "__main__":
    sys.exit(main())
