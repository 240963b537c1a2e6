"""What an app sees of the libraries: their symbols and their manual."""

import re

import pytest

from harness.commands import BUILD, ROOT, call

HEADERS = {"onnxplan": "onnxplan.h", "onnxplan-compiler": "builder.h", "onnxplan-onnx": "compiler.h"}
EACH_LIBRARY = pytest.mark.parametrize("library", HEADERS)


def symbols(*arguments):
    return set(call("nm", "--just-symbols", "--without-symbol-versions", *arguments).stdout.split())


def shared(library):
    return BUILD / f"packaging/lib{library}.so"


@EACH_LIBRARY
def test_it_exports_the_listed_symbols_and_nothing_else(library):
    lines = (ROOT / "packaging/symbols.txt").read_text().splitlines()
    listed = {line.split()[1] for line in lines if line.startswith(f"{library} ")}
    header = (ROOT / "include/onnxplan" / HEADERS[library]).read_text()
    assert listed
    assert set(re.findall(r"^ONNXPLAN_API\s[^(]*?(onnxplan_\w+)\(", header, re.MULTILINE)) == listed
    assert symbols("--dynamic", "--defined-only", shared(library)) == listed
    assert symbols("--extern-only", "--defined-only", shared(library).with_suffix(".a")) == listed


@EACH_LIBRARY
def test_only_the_reader_of_onnx_files_needs_more_than_the_system_libraries(library):
    needed = set(re.findall(r"NEEDED\s+(?:lib)?([^.-]+)", call("objdump", "-p", shared(library)).stdout))
    assert "c" in needed
    others = needed - {"c", "m", "stdc++", "gcc_s", "ld", "asan", "ubsan", "tsan", "onnxplan"}
    assert others == ({"onnx_proto", "protobuf"} if library == "onnxplan-onnx" else set())
    wanted = symbols("--undefined-only", shared(library).with_suffix(".a"))
    assert any("protobuf" in symbol for symbol in wanted) == bool(others)


@EACH_LIBRARY
def test_it_cannot_print_or_exit(library):
    imported = symbols("--dynamic", "--undefined-only", shared(library))
    assert "__cxa_throw" in imported
    streams = {"stdout", "stderr", "printf", "puts", "_ZSt4cout", "_ZSt4cerr"}
    assert not imported & (streams | {"exit", "abort", "__assert_fail"})


@pytest.mark.parametrize("name", ["embedding", "builder", "installing"])
def test_the_docs_quote_code_that_is_built(name):
    page = (ROOT / f"docs/{name}.md").read_text()
    quotes = re.findall(r"^From \[`(.*?)`\].*?```\w+\n(.*?)```", page, re.MULTILINE | re.DOTALL)
    assert len(quotes) == page.count("```") // 2 > 0
    for source, code in quotes:
        assert code.replace(" ", "") in (ROOT / source).read_text().replace(" ", "")
