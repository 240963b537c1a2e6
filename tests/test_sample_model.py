"""The sample model gives the answers that onnxruntime gave when it was trained."""

import json

import numpy as np
from PIL import Image

from harness.commands import ROOT
from harness.compare import assert_close

SAMPLE = ROOT / "samples/fashion"


def check_pictures(commands):
    expected = json.loads((SAMPLE / "expected.json").read_text())["probabilities"]
    labels = (SAMPLE / "labels.txt").read_text().split()
    batch = np.array([[Image.open(SAMPLE / "pictures" / name)] for name in expected], np.float32) / 255

    (probabilities,) = commands.run(commands.compile(SAMPLE / "model.onnx"), [batch])

    assert_close(probabilities, np.array(list(expected.values()), np.float32))
    assert [f"{labels[best]}.png" for best in probabilities.argmax(axis=1)] == list(expected)


def test_on_the_host(commands):
    check_pictures(commands)


def test_on_emulated_neon(arm_commands):
    check_pictures(arm_commands)
