"""The sample apps."""

import subprocess

import numpy as np
import pytest
from onnx import ValueInfoProto, helper, numpy_helper
from PIL import Image

from commands.models import FASHION, SAMPLE
from harness.commands import BUILD, call
from harness.oracle import Oracle

BLOCKS = [(64, 1), (128, 2), (128, 1), (256, 2), (256, 1), (512, 2), *5 * [(512, 1)], (1024, 2), (1024, 1)]


class OnnxMobileNet:
    """samples/mobilenet.cc in ONNX, with the same stream of noise, and each quantization spelled out."""

    def __init__(self, picture):
        self.noise = np.random.RandomState(1)
        self.nodes, self.constants = [], []
        relu6 = self.format(np.float32(6) / 255, 0)  # Bytes of this format end at 0 and 6.
        x = self.conv(
            self.constant(picture), self.format(1 / 128, 128), relu6, (32, 3, 3, 3), 2, biased=False
        )
        channels = 32
        for outputs, stride in BLOCKS:
            x = self.conv(x, relu6, relu6, (channels, 1, 3, 3), stride, group=channels)
            x = self.conv(x, relu6, relu6, (outputs, channels, 1, 1))
            channels = outputs
        x = self.add("GlobalAveragePool", self.add("DequantizeLinear", x, *relu6))
        x = self.add("QuantizeLinear", x, *relu6)
        self.logits = self.add("Flatten", self.conv(x, relu6, self.format(1 / 16, 128), (1000, 1024, 1, 1)))

    def constant(self, array):
        self.constants.append(numpy_helper.from_array(np.asarray(array), f"c{len(self.constants)}"))
        return self.constants[-1].name

    def format(self, scale, zero_point):
        return self.constant(np.float32(scale)), self.constant(np.uint8(zero_point))

    def add(self, op, *inputs, **attributes):
        self.nodes.append(helper.make_node(op, inputs, [f"v{len(self.nodes)}"], **attributes))
        return self.nodes[-1].output[0]

    def conv(self, x, x_format, y_format, shape, stride=1, group=1, biased=True):
        weights = self.constant(self.noise.randint(0, 2**32, shape, np.uint32).astype(np.uint8))
        w_format = self.format(1 / (52 * np.sqrt(np.float32(np.prod(shape[1:])))), 128)
        inputs = [x, *x_format, weights, *w_format, *y_format]
        if biased:
            inputs.append(
                self.constant(np.int32(self.noise.randint(0, 2**32, shape[0], np.uint32) % 2048) - 1024)
            )
        return self.add("QLinearConv", *inputs, strides=[stride, stride], group=group, auto_pad="SAME_UPPER")

    def run(self):
        graph = helper.make_graph(
            self.nodes, "mobilenet", [], [ValueInfoProto(name=self.logits)], self.constants
        )
        return Oracle(
            helper.make_model(graph, ir_version=10, opset_imports=[helper.make_opsetid("", 21)])
        ).run([])[0]


def test_mobilenet_is_all_bytes_and_gives_onnxruntimes(commands):
    plan = commands.scratch / "mobilenet.plan"
    assert "a grey picture is class" in call(BUILD / "samples/mobilenet", plan).stdout
    steps = commands.info(plan)["steps"]
    assert {step["type"] for step in steps} == {"u8"}
    assert "Transpose" not in {step["op"] for step in steps}

    picture = np.random.default_rng(1).integers(0, 256, (1, 224, 224, 3), np.uint8)
    logits, probabilities = commands.run(plan, [picture])
    np.testing.assert_array_equal(logits, OnnxMobileNet(picture.transpose(0, 3, 1, 2)).run())
    assert len(np.unique(logits)) > 20
    powers = np.exp(logits / 16)
    np.testing.assert_array_equal(probabilities, np.rint(256 * powers / powers.sum()))


def test_the_level_meter_carries_its_level_from_frame_to_frame():
    sound = np.zeros(3 * 512 + 100, np.int16)
    sound[[5, 600, 1600]] = -32768, 100, 30000
    printed = subprocess.run(
        BUILD / "samples/stream", input=sound.tobytes(), capture_output=True, check=True
    ).stdout
    levels = [1, 0.75, 0.75**2, 30000 / 32768]
    assert printed.decode().splitlines() == [f"{20 * np.log10(level):.1f} dB" for level in levels]


@pytest.mark.parametrize("size", [(28, 28), (140, 84)])
def test_the_classifier_gives_onnxruntimes_answers_at_any_size(commands, tmp_path, size):
    plan = commands.compile(SAMPLE, "--labels", FASHION / "labels.txt")
    for name in ("bag", "boot", "dress"):
        picture = Image.open(FASHION / f"pictures/{name}.png")
        picture.resize(size, Image.Resampling.NEAREST).save(tmp_path / "picture.png")
        (scores,) = Oracle(SAMPLE).run([np.asarray(picture, np.float32)[None, None] / 255])
        label, percent = call(BUILD / "samples/classify", plan, tmp_path / "picture.png").stdout.split()
        assert label == name
        assert float(percent.strip("(%)")) == pytest.approx(100 * scores.max(), abs=0.06)


def test_the_classifier_reads_a_whole_jpeg(commands, tmp_path):
    command = BUILD / "samples/classify", commands.compile(SAMPLE, "--labels", FASHION / "labels.txt")
    photo = tmp_path / "bag.jpg"
    Image.open(FASHION / "pictures/bag.png").convert("RGB").save(photo, quality=95)
    assert call(*command, photo).stdout.startswith("bag")
    photo.write_bytes(photo.read_bytes()[:-100])
    assert "cannot read" in call(*command, photo, status=1).stderr


def test_the_classifier_says_what_it_lacks(commands):
    command = BUILD / "samples/classify", commands.compile(SAMPLE)
    assert "absent.png" in call(*command, "absent.png", status=1).stderr
    assert "--labels" in call(*command, FASHION / "pictures/bag.png", status=1).stderr
