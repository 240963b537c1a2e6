"""What an app sees of the libraries: the symbols that they export and need."""

import re

import pytest

from harness.commands import BUILD, ROOT, call

HEADERS = {
    "onnxplan": [
        "common.h",
        "custom_operators.h",
        "executor.h",
        "frames.h",
        "inspection.h",
        "onnxplan.h",
        "plan.h",
    ],
    "onnxplan-compiler": ["builder.h"],
    "onnxplan-onnx": ["compiler.h"],
}
EACH_LIBRARY = pytest.mark.parametrize("library", HEADERS)


def symbols(*arguments):
    return set(call("nm", "--just-symbols", "--without-symbol-versions", *arguments).stdout.split())


def shared(library):
    return BUILD / f"packaging/lib{library}.so"


@EACH_LIBRARY
def test_it_exports_the_listed_symbols_and_nothing_else(library):
    lines = (ROOT / "packaging/symbols.txt").read_text().splitlines()
    listed = {line.split()[1] for line in lines if line.startswith(f"{library} ")}
    header = "".join((ROOT / "include/onnxplan" / name).read_text() for name in HEADERS[library])
    assert listed
    assert set(re.findall(r"^ONNXPLAN_API\s[^(]*?(onnxplan_\w+)\(", header, re.MULTILINE)) == listed
    assert symbols("--dynamic", "--defined-only", shared(library)) == listed
    assert symbols("--extern-only", "--defined-only", shared(library).with_suffix(".a")) == listed


@EACH_LIBRARY
def test_each_needs_only_the_system_libraries(library):
    needed = set(re.findall(r"NEEDED\s+(?:lib)?([^.-]+)", call("objdump", "-p", shared(library)).stdout))
    assert "c" in needed
    others = needed - {"c", "m", "stdc++", "gcc_s", "ld", "asan", "ubsan", "tsan", "onnxplan"}
    assert others == set()


@EACH_LIBRARY
def test_it_cannot_print_or_exit(library):
    imported = symbols("--dynamic", "--undefined-only", shared(library))
    assert "__cxa_throw" in imported
    streams = {"stdout", "stderr", "printf", "puts", "_ZSt4cout", "_ZSt4cerr"}
    assert not imported & (streams | {"exit", "abort", "__assert_fail"})


@pytest.mark.parametrize("header", sorted((ROOT / "include/onnxplan").iterdir()), ids=lambda file: file.name)
def test_each_header_compiles_alone_in_the_oldest_language_that_it_claims(tmp_path, header):
    is_cpp = header.name.endswith("_cpp.h")
    language = ["-xc++", "-std=c++17", "-fno-exceptions", "-fno-rtti"] if is_cpp else ["-xc", "-std=c99"]
    warnings = ["-Wall", "-Wextra", "-Wpedantic", "-Wshadow", "-Wconversion", "-Werror"]
    (tmp_path / "app").write_text(f"#include <onnxplan/{header.name}>\n")
    call("cc", *language, *warnings, "-fsyntax-only", "-I", ROOT / "include", tmp_path / "app")


def test_no_struct_ends_in_padding_that_a_later_field_could_fall_into(tmp_path):
    (tmp_path / "app.c").write_text(
        "#include <onnxplan/builder.h>\n#include <onnxplan/inspection.h>\n"
        "struct padded { size_t struct_size; float last; };\n"
    )
    warnings = call("cc", "-Wpadded", "-fsyntax-only", "-I", ROOT / "include", tmp_path / "app.c").stderr
    assert re.findall(r"([\w.]+):[\d:]+ warning: padding struct size", warnings) == ["app.c"]


@pytest.mark.parametrize(("answer", "status"), [("true", 0), ("ONNXPLAN_OK", 1)])
def test_a_c_status_is_not_mistaken_for_a_streams_bool(tmp_path, answer, status):
    (tmp_path / "app.cc").write_text(f"""
        #include <onnxplan/onnxplan_cpp.h>
        auto ended = onnxplan::Executor().stream([] {{ return {answer}; }}, [] {{ return false; }});""")
    call("c++", "-fsyntax-only", "-I", ROOT / "include", tmp_path / "app.cc", status=status)
