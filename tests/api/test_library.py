"""What an app sees of the library: its symbols and its manual."""

import re

from harness.commands import BUILD, ROOT, call

LIBRARY = BUILD / "runtime/api/libonnxplan.so"


def symbols(which):
    return set(
        call("nm", "--dynamic", which, "--just-symbols", "--without-symbol-versions", LIBRARY).stdout.split()
    )


def test_it_exports_the_header_and_nothing_else():
    header = (ROOT / "include/onnxplan/onnxplan.h").read_text()
    declared = set(re.findall(r"^ONNXPLAN_API [^(]*?(onnxplan_\w+)\(", header, re.MULTILINE))
    assert "onnxplan_executor_run" in declared
    assert symbols("--defined-only") == declared


def test_it_needs_only_the_system_libraries():
    needed = set(re.findall(r"NEEDED\s+(?:lib)?([^.-]+)", call("objdump", "-p", LIBRARY).stdout))
    assert "c" in needed
    assert needed <= {"c", "m", "stdc++", "gcc_s", "ld", "asan", "ubsan", "tsan"}


def test_it_cannot_print_or_exit():
    imported = symbols("--undefined-only")
    assert "mmap" in imported or "mmap64" in imported
    assert not imported & {
        "stdout",
        "stderr",
        "printf",
        "puts",
        "_ZSt4cout",
        "_ZSt4cerr",
        "exit",
        "abort",
        "__assert_fail",
    }


def test_the_docs_quote_code_that_is_built():
    page = (ROOT / "docs/embedding.md").read_text()
    quotes = re.findall(r"^From \[`(.*?)`\].*?```\w+\n(.*?)```", page, re.MULTILINE | re.DOTALL)
    assert len(quotes) == page.count("```") // 2 > 0
    for source, code in quotes:
        assert code.replace(" ", "") in (ROOT / source).read_text().replace(" ", "")
