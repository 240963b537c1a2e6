"""Files that people really feed to a compiler by mistake; see tests/cases/refusals/README.md."""

import re

import pytest

from harness.commands import BUILD, ROOT, call

REFUSALS = ROOT / "tests/cases/refusals"
PATTERNS = dict(line.split("\t") for line in (REFUSALS / "expected.tsv").read_text().splitlines())


def memory_cap():
    """AddressSanitizer reserves terabytes of addresses, so it needs its own kind of cap."""
    if b"__asan_init" in (BUILD / "tools/onnxc").read_bytes():
        return ["env", "ASAN_OPTIONS=exitcode=99:hard_rss_limit_mb=2048"]
    return ["prlimit", f"--as={2 << 30}"]


def test_every_file_has_a_pattern():
    assert {file.name for file in REFUSALS.glob("*.onnx")} == set(PATTERNS)


@pytest.mark.parametrize("name", PATTERNS)
def test_refusal(name, tmp_path):
    model = REFUSALS / name
    finished = call(*memory_cap(), BUILD / "tools/onnxc", model, "-o", tmp_path / "model.plan", status=1)
    # The file's name often gives the cause away.
    message = finished.stderr.replace(str(model), "")
    assert re.search(PATTERNS[name], message, re.IGNORECASE), message
    assert not list(tmp_path.iterdir())
