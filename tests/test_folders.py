"""The check that keeps the folders in order."""

import subprocess
import sys

import pytest

from harness.commands import ROOT

PRIVATE = "namespace {{\nint helper({}) {{ return 0; }}\n}}  // namespace\n"


@pytest.mark.parametrize(
    ("files", "finding"),
    [
        ({"a/x.h": '#include "b/y.h"', "b/y.h": "", "b/z.cc": '#include "b/y.h"'}, None),
        ({"a/x.h": '#include "b/y.h"', "b/y.h": "", "b/z.cc": '#include "a/x.h"'}, "b/z.cc includes a/x.h"),
        ({"a/x.h": '#include "a/b/y.h"', "a/b/y.h": '#include "a/w.h"', "a/w.h": ""}, "include each other"),
        ({"a/p/x.h": '#include "b/y.h"', "b/y.h": '#include "a/q/w.h"', "a/q/w.h": ""}, "include each other"),
        ({"a/x.h": '#include "b/y.h"', "b/y.h": '#include "c/z.h"', "c/z.h": '#include "a/x.h"'}, "c/z.h"),
        ({"a/x.cc": PRIVATE.format("int"), "a/y.cc": PRIVATE.format("long")}, "both define helper()"),
        ({"a/x.cc": PRIVATE.format("int"), "b/y.cc": PRIVATE.format("long")}, None),
    ],
)
def test_it_finds_circles_and_shared_names(tmp_path, files, finding):
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    command = [sys.executable, ROOT / ".ci/folders.py", *files]
    finished = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert finished.returncode == (finding is not None)
    assert (finding or "") in finished.stdout
