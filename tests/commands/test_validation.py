"""--validation-file scores a classifier on a list of pictures."""

import json
import os
import pty
import subprocess

import numpy as np
import pytest
from PIL import Image

from bench.accuracy import fashion_split
from commands.models import SAMPLE, echo, parse
from harness.commands import call
from harness.oracle import Oracle

# The scores are the pixels, so each picture ranks the classes as it is drawn.
RANKER = parse("g (float[1, 1, 1, 7] x) => (float[1, 7] y) { y = Flatten (x) }")
LABELS = ["n01440764 tench, Tinca tinca", "tabby cat", "Cardigan", "cardigan", "e", "crane", "crane"]
FILES = ["a.png", "my cat 2.png", "sub/x, y;.png", "#4.png"]
RANKS = [[9, 8, 7, 6, 5, 4, 3], [1, 9, 2, 3, 4, 5, 6], [9, 8, 7, 6, 5, 4, 3], [9, 8, 7, 1, 6, 5, 4]]
NUMBERS = [0, 1, 2, 3]  # First, first, third and last.


@pytest.fixture
def score(commands, tmp_path):
    """Validates on a list with that text. Returns the report and stderr."""
    (tmp_path / "pictures/sub").mkdir(parents=True)
    for name, ranks in zip(FILES, RANKS, strict=True):
        Image.fromarray(np.uint8([ranks])).save(tmp_path / "pictures" / name)
    (tmp_path / "labels.txt").write_text("\n".join(LABELS))
    plan = commands.compile(RANKER, "--labels", tmp_path / "labels.txt")

    def run(content, *flags, status=0):
        (tmp_path / "list.txt").write_bytes(content.encode())
        where = ("--validation-file", tmp_path / "list.txt", "--validation-path", tmp_path / "pictures")
        finished = commands.onnxrun(plan, *where, "--json", *flags, status=status)
        return json.loads(finished.stdout or "{}"), finished.stderr

    return run


def lines(form, labels=NUMBERS, end="\n"):
    return "".join(form.format(*pair) + end for pair in zip(FILES, labels, strict=True))


def counts(report):
    return [report[key] for key in ("pictures", "unreadable", "top1_correct", "top5_correct")]


@pytest.mark.parametrize(
    "content",
    [
        lines("{} {}"),
        lines("  {}\t \t{} ", end="\r\n\r\n"),
        "\ufefffile,label\r\n" + lines('"{}",{}', end="\r\n"),
        "Results 2024;;\n;;\nfile name;class;\n" + lines('"{}";"{}.0";', end="\r") + ";;\r",
        "# picture label\n" + lines("{}, {}").replace("sub/", "sub\\") + "# the end",
        "label,file\n" + lines("{1},{0}"),
        lines("{} {}", ["tench, Tinca tinca", "tabby cat", "Cardigan", "cardigan"]),
        lines('{};"{}"', ["n01440764", "Tabby_Cat", 2, 3]),
        lines("{},{}", ["tench", "tabby cat", 2, 3]),
        ",file,label\n" + lines('{1},"{0}",{1}'),
        lines('"{}";checked;{:e}'),
    ],
    ids=[
        "plain",
        "tabs",
        "csv",
        "spreadsheet",
        "comments",
        "label first",
        "names",
        "synset",
        "synonym",
        "index",
        "remarks",
    ],
)
def test_lists_as_people_save_them(score, content):
    report, _ = score(content)
    assert counts(report) == [4, 0, 2, 3]
    assert (report["top1"], report["top5"]) == (0.5, 0.75)
    assert 0 < report["pictures_per_second"] < report["inferences_per_second"]


def test_what_is_taken_for_a_title_is_shown(score):
    assert "2 lines as titles, down to 'a.tiff dog'" in score("Pets\na.tiff dog\n# a remark\na.png 0")[1]
    assert "titles" not in score("# a remark\na.png 0")[1]


def test_ranges_include_both_ends_and_add_up(score):
    content = "file label\n\n" + lines("{} {}")
    assert counts(score(content, "--validation-range", "0,0")[0]) == [1, 0, 1, 1]
    assert counts(score(content, "--validation-range", "1,2")[0]) == [2, 0, 1, 2]
    report, notes = score(content, "--validation-range", "3,99")
    assert (counts(report), report["range"]) == ([1, 0, 0, 0], [3, 3])
    assert "ends with the list" in notes
    assert "pictures 0 to 3" in score(content, "--validation-range", "4,9", status=1)[1]


def test_an_unreadable_picture_is_named_and_counted(score, tmp_path):
    (tmp_path / "pictures/broken.jpg").write_text("<html>")
    report, notes = score("broken.jpg 0\n" + lines("{} {}") + "absent.png 0\n")
    assert (counts(report), report["top1"]) == ([6, 2, 2, 3], 0.5)
    assert all(words in notes for words in ("line 1 ", "broken.jpg", "line 6 ", "absent.png"))
    assert "none of the 1 pictures" in score("absent.png 0", status=1)[1]


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("a.png dog", "line 1: the label 'dog' is neither"),
        ("a.png 0\n\na.png -1", "line 3: the label '-1'"),
        ("a.png\na.png 0", "line 1: got 'a.png', expected a picture and its label"),
        ("a.png 0\nsome words", "line 2: got 'some words'"),
        ("a.png 0\na.png 7", "line 2: the label is 7, but the model's classes are 0 to 6"),
        ("a.png crane", "'crane' names the classes 5, 6"),
        ("a.png,1,2", "several cells"),
        ("file,label\n", "no lines of a picture"),
        ("a.png" + " 0" * 5000, "limit"),
    ],
    ids=range(9),
)
def test_a_mistake_in_the_list_is_refused(score, content, words):
    report, message = score(content, status=1)
    assert not report
    assert words in message


def test_arrays_beside_the_list_and_other_inputs(commands, tmp_path):
    plan = commands.compile(parse("g (float[1, 3] x, float k) => (float[1, 3] y) { y = Mul (x, k) }"))
    np.save(tmp_path / "one.npy", np.array([1.0, 2, 3]))
    (tmp_path / "list").write_text("one.npy 0\none.npy 2\none.npy 0")
    text = commands.onnxrun(plan, "--validation-file", tmp_path / "list", "-i", "k=-1").stdout
    assert "66.67% (2 of 3)" in text
    (tmp_path / "list").write_text("one.npy cat")
    refused = commands.onnxrun(plan, "--validation-file", tmp_path / "list", "-i", "k=1", status=1)
    assert "--labels" in refused.stderr


def test_a_plan_that_is_no_classifier_is_refused(commands, tmp_path):
    (tmp_path / "list").write_text("a.png 0")
    for shape, words in [([1, 3, 8, 8], "row of class scores"), ([1, 5], "a picture fits only")]:
        plan = commands.compile(echo(shape))
        assert words in commands.onnxrun(plan, "--validation-file", tmp_path / "list", status=1).stderr


def test_a_terminal_shows_progress(commands, tmp_path):
    Image.new("L", (7, 1)).save(tmp_path / "a.png")
    (tmp_path / "list").write_text("a.png 0\n" * 3)
    screen, terminal = pty.openpty()
    command = [*commands.runner, commands.compile(RANKER), "--validation-file", tmp_path / "list"]
    subprocess.run(command, stdout=subprocess.DEVNULL, stderr=terminal, check=True)
    os.close(terminal)
    assert b"] 2/3" in os.read(screen, 4096)
    os.close(screen)


@pytest.mark.slow
def test_the_sample_scores_as_in_onnxruntime_and_in_constant_memory(commands, tmp_path):
    pictures, labels = fashion_split("t10k")
    for index, picture in enumerate(pictures):
        Image.fromarray(picture[0]).save(tmp_path / f"{index}.png")
    (tmp_path / "list").write_text("".join(f"{index}.png {label}\n" for index, label in enumerate(labels)))
    oracle = Oracle(SAMPLE)
    scores = np.concatenate([oracle.run([part / np.float32(255)])[0] for part in np.split(pictures, 50)])
    hits = np.argsort(-scores, kind="stable")[:, :5] == labels[:, None]

    def validate(*flags):
        finished = call("/usr/bin/time", "-f", "%M", *commands.runner, plan, *listed, "--json", *flags)
        return json.loads(finished.stdout), int(finished.stderr.split()[-1])

    plan, listed = commands.compile(SAMPLE), ("--validation-file", tmp_path / "list")
    report, kibibytes = validate()
    assert counts(report) == [10_000, 0, hits[:, 0].sum(), hits.sum()]
    assert kibibytes < validate("--validation-range", "0,99")[1] + 1024
