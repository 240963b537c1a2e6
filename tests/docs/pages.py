"""The manual's pages, and the code blocks in them."""

import re
from dataclasses import dataclass
from pathlib import Path

from harness.commands import ROOT

FOLDERS = ("compiler", "docs", "kernels", "onnx_import", "packaging", "runtime", "samples", "tests", "tools")
FENCED = re.compile(r"^( *)(```+|~~~+)(.*)\n((?:.*\n)*?) *\2$", re.MULTILINE)


@dataclass(frozen=True)
class Block:
    page: Path
    line: int
    language: str
    text: str

    def __str__(self) -> str:
        return f"{self.page.name}:{self.line}"


def find_pages() -> list[Path]:
    return [ROOT / "README.md", *sorted(page for name in FOLDERS for page in (ROOT / name).rglob("*.md"))]


def blocks_of(page: Path) -> list[Block]:
    text = page.read_text()
    blocks = [
        Block(
            page,
            text.count("\n", 0, found.start()) + 1,
            found[3].strip(),
            re.sub(f"(?m)^{found[1]}", "", found[4]),
        )
        for found in FENCED.finditer(text)
    ]
    if re.search(r"(?m)^ *(```|~~~)|\n\n {4}\S", FENCED.sub("", text)):
        raise AssertionError(
            f"{page} has a block that is indented or left open; fence it, and name its language"
        )
    return blocks


def link_targets(page: Path) -> list[str]:
    return re.findall(r"\]\(([^):#]+)[)#]", FENCED.sub("", page.read_text()))


def inline_code(page: Path) -> list[str]:
    return re.findall(r"`([^`]+)`", FENCED.sub("", page.read_text()))
