"""Profiles real models, and gives the share of each one's time that it spends in reference kernels.

The exit status is 1 if a share is over 5%. Run it on an idle machine.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from pathlib import Path

from bench import catalog, report
from harness.cases import Case, find_cases
from harness.commands import ROOT, Commands

LARGEST_SHARE = 0.05


def reference_share(commands: Commands, case: Case) -> float:
    flags = commands.input_flags(next(case.data_sets()).inputs)
    profile = commands.onnxrun(commands.compile(case.model), *flags, "--threads", 1, "--profile", "--json")
    return float(json.loads(profile.stdout)["reference_share"])


def main() -> int:
    argparse.ArgumentParser(prog="tests/bench/run reference", description=__doc__).parse_args()
    names = (*catalog.BENCHMARK_MODELS, *catalog.ZOO_MODELS)
    if missing := [name for name in names if not catalog.case_folder(name).exists()]:
        subprocess.run([ROOT / "tests/bench/get-models", *missing], stdout=sys.stderr, check=True)

    print(report.table_line("model", "in reference kernels"))
    print(report.table_line("---", "---:"))
    shares = []
    for case in (*(Case(catalog.case_folder(name)) for name in names), *find_cases(catalog.OUTSIDE_CASES)):
        with tempfile.TemporaryDirectory() as scratch:
            shares.append(reference_share(Commands(Path(scratch)), case))
        print(report.table_line(case.name, f"{shares[-1]:.1%}"), flush=True)
    return 1 if max(shares) > LARGEST_SHARE else 0


if __name__ == "__main__":
    sys.exit(main())
