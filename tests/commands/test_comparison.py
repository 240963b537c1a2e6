"""--compare holds two plans of one model against each other, layer by layer."""

import json

import numpy as np
import pytest

from bench.peer_quantizer import write_qdq
from commands.calibration import with_weights
from commands.dumps import every_tensor
from commands.models import FASHION, SAMPLE, echo, parse
from harness.compare import decibels
from harness.models import noise

PICTURE = ("-i", FASHION / "pictures/bag.png")
X = noise(1, 4, 6, 5)


def compare(commands, first, second, *flags, status=0):
    return json.loads(commands.onnxrun(first, "--compare", second, "--json", *flags, status=status).stdout)


def three_layers(middle):
    graph = """g (float[1, 4, 6, 5] x) => (float[1, 4, 6, 5] y) {
        a = Conv (x, u)  first = Relu (a)  b = Conv (first, v)  second = Relu (b)  y = Conv (second, u)
    }"""
    return with_weights(graph, {"u": noise(4, 4, 1, 1), "v": middle})


@pytest.mark.parametrize(
    ("flags", "limit"),
    [
        (["-O0"], 60),
        (["--input-type", "u8", "--layout", "nhwc"], 60),
        (["--type", "f16"], 30),
        (["--type", "qasymm8", "--calibrate", FASHION / "pictures"], 10),
    ],
    ids=["-O0", "camera", "f16", "8 bits"],
)
def test_sound_plans_agree_in_every_layer(commands, flags, limit):
    report = compare(commands, commands.compile(SAMPLE), commands.compile(SAMPLE, *flags), *PICTURE)
    assert (report["first_divergent"], report["min_snr_db"]) == (None, limit)
    assert len(report["layers"]) > 20
    assert 0 < report["outputs"][0]["max_error"] < 0.01


def test_the_first_wrong_layer_is_named_with_its_error(commands):
    sound, faulty = three_layers(noise(4, 4, 1, 1)), three_layers(noise(4, 4, 1, 1) + 0.01)
    plans = commands.compile(sound, "-O0"), commands.compile(faulty)
    report = compare(commands, *plans, *commands.input_flags([X]), status=1)
    assert [(row["name"], row["diverges"]) for row in report["layers"]] == [
        ("first", False),
        ("second", True),
        ("y", True),
    ]
    assert (report["first_divergent"], report["unmatched"]) == ("second", 2)
    expected, actual = (every_tensor(model, [X])["second"] for model in (sound, faulty))
    assert report["layers"][1]["snr_db"] == pytest.approx(decibels(actual, expected), abs=0.01)
    assert report["layers"][1]["max_error"] == pytest.approx(np.abs(actual - expected).max(), rel=1e-3)

    text = commands.onnxrun(plans[0], "--compare", plans[1], status=1).stdout
    assert "The first that diverges is 'second'" in text
    assert "Nothing diverges" in commands.onnxrun(plans[0], "--compare", plans[1], "--min-snr", 10).stdout


def test_made_up_quantization_diverges_at_once(commands):
    synthetic = commands.compile(SAMPLE, "--type", "qasymm8", "--synthetic")
    report = compare(commands, commands.compile(SAMPLE), synthetic, *PICTURE, status=1)
    assert report["first_divergent"] == report["layers"][0]["name"]


def test_a_model_from_onnxruntimes_quantizer_matches_its_float_one(commands, tmp_path):
    model = commands.save(three_layers(noise(4, 4, 1, 1)))
    write_qdq(model, tmp_path / "qdq.onnx", [X])
    plans = commands.compile(model), commands.compile(tmp_path / "qdq.onnx")
    report = compare(commands, *plans, *commands.input_flags([X]))
    assert [row["name"] for row in report["layers"]] == ["first", "second", "y"]


@pytest.mark.parametrize("other", ["Sqrt (x)", "Concat <axis = 0> (x, x)"])
def test_nan_and_another_shape_diverge(commands, other):
    plans = [
        commands.compile(parse(f"g (float[2] x) => (float[n] y) {{ y = {y} }}")) for y in ("Abs (x)", other)
    ]
    assert compare(commands, *plans, "-i", "1,-1", status=1)["first_divergent"] == "y"
    assert compare(commands, plans[1], plans[1], "-i", "1,-1")["first_divergent"] is None


def test_what_cannot_be_compared_is_refused(commands, monkeypatch):
    plan = commands.compile(echo([2]))
    for other, words in [(echo([3]), "other inputs"), (echo([2], names=["z"]), "no output 'x.out'")]:
        assert words in commands.onnxrun(plan, "--compare", commands.compile(other), status=1).stderr
    monkeypatch.setenv("OCL_ICD_VENDORS", str(commands.scratch / "nothing"))
    assert "'cl' is not available" in commands.onnxrun(plan, "--compare-target", "cl", status=1).stderr
