"""Every command and code block in the manual is run or compiled."""

import os
import re

import pytest

from docs import session, sources
from docs.pages import Block, blocks_of, find_pages, inline_code, link_targets
from harness.commands import ROOT

PAGES = find_pages()
BLOCKS = [block for page in PAGES for block in blocks_of(page)]
FLAG = r"(?<![\w-])--[a-z][a-z-]*"


def name_of(page):
    return str(page.relative_to(ROOT))


def sessions():
    for page in PAGES:
        blocks = [block for block in BLOCKS if block.page == page and block.language in session.LANGUAGES]
        if not all(map(session.is_heavy, blocks)):
            yield pytest.param(blocks, False, id=name_of(page))
        if any(map(session.is_heavy, blocks)):
            yield pytest.param(blocks, True, id=f"all of {name_of(page)}", marks=pytest.mark.slow)


@pytest.mark.parametrize(("blocks", "with_heavy"), list(sessions()))
def test_commands(request, tmp_path, blocks, with_heavy):
    if not with_heavy:  # The others need the models in the user's cache.
        request.getfixturevalue("private_gpu_caches")
    session.run_session(session.steps_of(blocks, with_heavy), tmp_path, with_heavy)


@pytest.mark.parametrize(
    "block", [block for block in BLOCKS if block.language not in session.LANGUAGES], ids=str
)
def test_source_code(tmp_path, block):
    assert block.language in sources.LANGUAGES, f"no check is known for the language '{block.language}'"
    sources.check_source(block, tmp_path)


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_commands_and_links_in_the_text_exist(commands, page):
    for code in inline_code(page):
        program = code.split()[0]
        if program in ("onnxc", "onnxrun"):
            known = re.findall(FLAG, getattr(commands, program)("--help").stdout)
            assert set(re.findall(FLAG, code)) <= set(known), code
        elif re.fullmatch(r"(tests|samples|scripts|\.ci)/[\w/-]*(run|lint|get-models)", program):
            assert os.access(ROOT / program, os.X_OK), code
    for target in link_targets(page):
        assert (page.parent / target).exists(), target


@pytest.mark.parametrize("program", ["onnxc", "onnxrun"])
def test_every_flag_is_in_the_manual(commands, program):
    flags = set(re.findall(FLAG, getattr(commands, program)("--help").stdout)) - {
        "--input",
        "--output",
        "--verbose",
    }
    assert flags <= {
        flag for page in (ROOT / "docs").glob("*.md") for flag in re.findall(FLAG, page.read_text())
    }


@pytest.mark.parametrize(
    ("language", "text"),
    [
        ("sh", "onnxrun model.plan --no-such-flag\n"),
        ("sh", "onnxrun absent.plan | cat\ntrue\n"),
        ("console", "$ onnxrun model.plan\nlogits: f32[1, 10]\n"),
        ("text", "output of nothing\n"),
        ("cpp", "executor->no_such_call();\n"),
        ("c", "#include <onnxplan/onnxplan.h>\nint main(void) { return onnxplan_no_such_call(); }\n"),
        ("python", "def test_it(commands):\n    assert not commands\n"),
    ],
    ids=range(7),
)
def test_a_wrong_block_fails(tmp_path, language, text):
    block = Block(ROOT / "README.md", 1, language, text)
    with pytest.raises(AssertionError):
        if language in session.LANGUAGES:
            session.run_session(session.steps_of([block], False), tmp_path, False)
        else:
            sources.check_source(block, tmp_path)
