"""--dump writes the model's tensors, under their names and in their layout."""

import json

import numpy as np
import onnx
import pytest
from onnx import helper
from PIL import Image

from bench import catalog
from commands.calibration import with_weights
from commands.dumps import dump, every_tensor
from commands.models import FASHION, SAMPLE, loop
from harness.cases import Case, find_cases
from harness.commands import ROOT
from harness.compare import assert_close, decibels
from harness.models import noise

BAG = np.asarray(Image.open(FASHION / "pictures/bag.png"), np.float32)[None, None] / 255
MODEL = onnx.load(SAMPLE)


def check_all(commands, model, inputs, *flags, tolerance=0, outputs=()):
    found = dump(commands, commands.compile(model, *flags), inputs)
    expected = every_tensor(model, inputs)
    expected |= {port.name: array for port, array in zip(model.graph.output, outputs, strict=False)}
    for name in found.keys() & expected.keys():
        assert_close(found[name], expected[name], tolerance, name)
    return found, expected


def test_without_mutators_it_has_every_tensor(commands):
    found, expected = check_all(commands, MODEL, [BAG], "-O0")
    constants = {node.output[0] for node in MODEL.graph.node if node.op_type == "Constant"}
    assert found.keys() == expected.keys() - constants


def test_a_fused_step_has_the_name_of_its_last_tensor(commands):
    found, expected = check_all(commands, MODEL, [BAG])
    assert found.keys() <= expected.keys()
    assert {node.output[0] for node in MODEL.graph.node if node.op_type in ("Clip", "Add")} <= found.keys()


@pytest.mark.parametrize(
    ("flags", "least_decibels"),
    [(["--type", "qasymm8", "--calibrate", FASHION / "pictures"], 20), (["--type", "f16"], 45)],
)
def test_other_precisions_are_dumped_as_the_models_floats(commands, flags, least_decibels):
    found, expected = dump(commands, commands.compile(SAMPLE, *flags), [BAG]), every_tensor(MODEL, [BAG])
    assert len(found) > 20
    for name, array in found.items():
        assert (array.dtype, array.shape) == (np.float32, expected[name].shape)
        assert decibels(array, expected[name]) > least_decibels, name


@pytest.mark.parametrize("case", find_cases(ROOT / "tests/cases/pitfalls"), ids=lambda case: case.name)
def test_no_rewrite_leaves_a_name_on_another_tensor(commands, case):
    # The case's own outputs come first: without VNNI, onnxruntime's 8-bit sums saturate.
    data, model = next(case.data_sets()), onnx.load(case.model)
    found, expected = check_all(commands, model, data.inputs, tolerance=case.tolerance, outputs=data.outputs)
    assert found.keys() & expected.keys()


@pytest.mark.slow
@pytest.mark.parametrize("name", ["resnet18", "shufflenet_v2", "efficientnet_b0", "deit_tiny", "minilm_128"])
def test_real_models(commands, name):
    case = Case(catalog.case_folder(name))
    inputs = next(case.data_sets()).inputs
    found, expected = check_all(commands, onnx.load(case.model), inputs, tolerance=catalog.DEEP_TOLERANCE)
    assert len(found.keys() & expected.keys()) > 20


def test_tensors_inside_a_fused_call(commands):
    graph = """g (float[1, 3, 96, 96] x) => (float[1, 32, 96, 96] y) {
        wide = Conv <pads = [1, 1, 1, 1]> (x, w)
        filtered = Conv <group = 32, pads = [1, 1, 1, 1]> (wide, d)
        turned = Transpose <perm = [0, 1, 3, 2]> (filtered)
        y = Conv (turned, p)
    }"""
    weights = {"w": noise(32, 3, 3, 3), "d": noise(32, 1, 3, 3), "p": noise(32, 32, 1, 1)}
    found, _ = check_all(commands, with_weights(graph, weights), [noise(1, 3, 96, 96)])
    assert {"wide", "filtered"} <= found.keys()


def test_a_body_shows_its_first_trip(commands):
    found = dump(commands, commands.compile(loop()), [np.int64(3), np.ones(4, np.float32)])
    assert_close(found["w"], np.sin(np.ones(4, np.float32)))
    assert_close(found["y"], np.sin(np.sin(found["w"])))


def test_any_name_becomes_a_file_of_its_own_in_the_folder(commands, tmp_path):
    names = ["x", "../../up", "/a/b:0", "_a_b_0", "_A_b_0", ".", "-rf", "é\n", "n" * 300, "m" + "n" * 300]
    nodes = [helper.make_node("Sin", [names[at]], [names[at + 1]]) for at in range(len(names) - 1)]
    ends = [[helper.make_tensor_value_info(names[at], onnx.TensorProto.FLOAT, [1])] for at in (0, -1)]
    model = helper.make_model(
        helper.make_graph(nodes, "g", *ends), ir_version=8, opset_imports=MODEL.opset_import
    )
    found, _ = check_all(commands, model, [np.ones(1, np.float32)])
    assert list(found) == names

    text = commands.onnxrun(commands.compile(model), "--dump", tmp_path / "d", "--json").stdout
    files = [entry["file"] for entry in json.loads(text)["tensors"]]
    assert files[:5] == ["x.npy", "_._.._up.npy", "_a_b_0.npy", "_a_b_0~2.npy", "_A_b_0~3.npy"]
    assert {file.name for file in (tmp_path / "d").iterdir()} == {*files, "index.json"}
