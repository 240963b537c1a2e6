"""A plan with labels names its five best classes."""

import json

import numpy as np
import pytest
from PIL import Image

from bench import catalog
from commands.models import FASHION, SAMPLE, echo, parse
from harness.oracle import Oracle

NAMES = ["tench, Tinca tinca", "3d printer", "crêpe"]


def labelled(commands, model, content):
    (commands.scratch / "labels").write_bytes(content.encode())
    return commands.compile(model, "--labels", commands.scratch / "labels")


def top_five(commands, plan, *flags):
    return json.loads(commands.onnxrun(plan, *flags, "--json").stdout)["outputs"][0]["top5"]


def test_the_sample_names_a_picture(commands):
    plan = commands.compile(SAMPLE, "--labels", FASHION / "labels.txt")
    expected = np.array(json.loads((FASHION / "expected.json").read_text())["probabilities"]["boot.png"])
    order = np.argsort(-expected)[:5]
    lines = commands.onnxrun(plan, "-i", FASHION / "pictures/boot.png").stdout.splitlines()[2:]
    names = np.array((FASHION / "labels.txt").read_text().split())
    assert [line.split()[-1] for line in lines] == list(names[order])
    (best,) = top_five(commands, plan, "-i", FASHION / "pictures/boot.png")
    assert [guess["probability"] for guess in best] == pytest.approx(expected[order], rel=1e-3)


def test_logits_get_a_softmax_for_each_row(commands):
    logits = np.float32([[1, 3, 3], [2, np.nan, -1]])
    plan = labelled(commands, echo(["n", 3, 1, 1]), "a\nb\nc")
    first, second = top_five(commands, plan, *commands.input_flags([logits[..., None, None]]))
    assert [(guess["label"], guess["score"]) for guess in first] == [("b", 3), ("c", 3), ("a", 1)]
    assert first[2]["probability"] == pytest.approx(np.e / np.exp(logits[0]).sum())
    assert [guess["index"] for guess in second] == [0, 2]


def test_a_probability_that_was_rounded_past_one_gets_no_second_softmax(commands):
    (best,) = top_five(commands, labelled(commands, echo([1, 3]), "a\nb\nc"), "-i", "0,1.001,0")
    assert best[0]["probability"] == pytest.approx(1, abs=0.002)


def test_quantized_logits_are_the_numbers_that_they_stand_for(commands):
    model = parse("""
        g (float[1, 3] x) => (uint8[1, 3] y) <float scale = {0.25}, uint8 zero = {128}> {
            y = QuantizeLinear (x, scale, zero)
        }""")
    (best,) = top_five(commands, labelled(commands, model, "a\nb\nc"), "-i", "1,3,-2")
    assert [guess["score"] for guess in best] == [3, 1, -2]
    assert best[0]["probability"] == pytest.approx(np.exp(3) / np.exp([1, 3, -2]).sum())


@pytest.mark.parametrize(
    "content",
    [
        "\n".join(NAMES),
        "\ufeff" + " \r\n\r\n".join(NAMES) + "\r\n",
        "\r".join(f'"{name}";;' for name in NAMES) + "\r;;\r",
        "\n".join(f"{index} {name}" for index, name in enumerate(NAMES)),
        "id,name\n" + "\n".join(f'{index + 1},"{name}"' for index, name in enumerate(NAMES)),
        "\n".join(f"{name}\t{index}" for index, name in reversed(list(enumerate(NAMES)))),
        "index,mid,Display_Name,note\n" + "\n".join(f'{n},/m/{n},"{name}",' for n, name in enumerate(NAMES)),
        repr(dict(enumerate(NAMES))).replace("', ", "',\n "),
        json.dumps(NAMES, indent=1),
        json.dumps({"id2label": dict(enumerate(NAMES))}),
        json.dumps({name: index for index, name in enumerate(NAMES)}),
    ],
    ids=[
        "plain",
        "windows",
        "spreadsheet",
        "numbered",
        "header",
        "number last",
        "more columns",
        "python",
        "json",
        "config",
        "by name",
    ],
)
def test_labels_as_people_save_them(commands, content):
    assert commands.info(labelled(commands, echo([1, 3]), content))["labels"] == NAMES


STARS = ["1 star", "2 stars", "3 stars"]


@pytest.mark.parametrize(
    "names",
    [
        ["0", "1", "2"],
        ["class 0", "class 1", "class 2"],
        [",", '"', "1 up"],
        ["[PAD]", ",", "[MASK]"],
        ["[0, 10)", "[10, 20)", "[20, 30]"],
        STARS,
        ["3 stars", "1 star", "2 stars"],
        ["0 fingers", "1 finger", "2 fingers"],
        ["none", "1 box", "2 boxes"],
        ["1 person", "2 people", "3 people"],
        ["1 Euro coin", "2 Euro coin", "3 Euro coin"],
    ],
    ids=", ".join,
)
def test_labels_that_look_like_something_else_stay_whole(commands, names):
    assert commands.info(labelled(commands, echo([1, 3]), "\n".join(names)))["labels"] == names


@pytest.mark.parametrize(
    "form", ["{name},{index}", '"{name}"', "{index} {name}", "{index}\t{name}", "{name};;"]
)
def test_names_keep_their_numbers_in_each_form(commands, form):
    content = "\r\n".join(form.format(name=name, index=index) for index, name in enumerate(STARS))
    assert commands.info(labelled(commands, echo([1, 3]), content))["labels"] == STARS


def test_numbers_that_could_be_either_get_a_message_whose_advice_works(commands, tmp_path):
    names = ["1 day", "2 weeks", "3 months"]
    (tmp_path / "spans.txt").write_text("\n".join(names))
    flags = ("-o", tmp_path / "model.plan", "--labels", tmp_path / "spans.txt")
    message = commands.onnxc(commands.save(echo([1, 3])), *flags).stderr
    assert "'1 day' is read as a class's number and the name 'day'" in message
    assert "double quotes" in message
    quoted = "\n".join(f'"{name}"' for name in names)
    assert commands.info(labelled(commands, echo([1, 3]), quoted))["labels"] == names


def test_numbers_with_gaps_get_a_message(commands, tmp_path):
    (tmp_path / "coco.txt").write_text("0 person\n1 bicycle\n12 stop sign")
    flags = ("-o", tmp_path / "model.plan", "--labels", tmp_path / "coco.txt")
    assert "do not run on from 0 or 1" in commands.onnxc(commands.save(echo([1, 3])), *flags).stderr


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (b"background\na\nb\nc\n", "4 labels, from 'background' to 'c', but the model has 3 classes"),
        (b"\n\n", "no labels"),
        ("a\nb\nc".encode("utf-16"), "UTF-16"),
        (b"[1, 2, 3]", "expected a string"),
        (b'{"0": "a", "1": "b", "5": "c"}', "gaps"),
        (b'{"a": 0, "b": 1, "c": 2, "d": 2}', "class 2 twice"),
        (b"id,english,french\n0,a,b\n1,c,d\n2,e,f", "which of the columns 'id, english, french'"),
        (b'[\n"a",\n"b",\n"c",\n]', "looks like JSON, but is not: parse error at line 5"),
        (b"{0: 'a', 1: 'b', 2: 'c'}", "looks like JSON"),
    ],
    ids=range(9),
)
def test_labels_that_do_not_fit_are_refused(commands, tmp_path, content, words):
    (tmp_path / "names.txt").write_bytes(content)
    message = commands.refusal(echo([1, 3]), "--labels", tmp_path / "names.txt")
    assert words in message
    assert "names.txt" in message


def test_a_segmenter_keeps_its_labels_for_apps(commands):
    model = parse("g (float[1, 3, 4, 4] x) => (float[1, 3, 4, 4] y) { y = Relu (x) }")
    plan = labelled(commands, model, "sky\nroad\ncar")
    assert commands.info(plan)["labels"] == ["sky", "road", "car"]
    assert "sky" not in commands.onnxrun(plan).stdout


@pytest.mark.slow
@pytest.mark.parametrize("flags", [[], ["--input-type", "u8", "--layout", "nhwc"]], ids=["floats", "camera"])
@pytest.mark.parametrize(("photograph", "name"), [("chelsea.png", " cat"), ("coffee.png", "espresso")])
def test_the_trained_resnet_names_a_photograph(commands, tmp_path, photograph, name, flags):
    jpeg = tmp_path / "photo.jpg"
    Image.open(catalog.case_folder(catalog.PHOTOGRAPHS) / photograph).save(jpeg, quality=92)
    model = catalog.case_folder("resnet50") / "model.onnx"
    recipe = ["--resize", "256", "--crop", "224", "--mean", "0.485,0.456,0.406", "--std", "0.229,0.224,0.225"]
    labels = catalog.case_folder(catalog.IMAGENET) / "labels.txt"
    (best,) = top_five(commands, commands.compile(model, *recipe, "--labels", labels, *flags), "-i", jpeg)
    assert name in best[0]["label"]

    photo = Image.open(jpeg)
    width = photo.width * 256 // photo.height
    left = round((width - 224) / 2)
    pixels = np.asarray(photo.resize((width, 256), Image.Resampling.BILINEAR))[16:240, left : left + 224]
    normalized = (pixels / 255 - (0.485, 0.456, 0.406)) / (0.229, 0.224, 0.225)
    (logits,) = Oracle(model).run([normalized.transpose(2, 0, 1)[None].astype(np.float32)])
    assert best[0]["index"] == logits.argmax()
