"""The benchmark's and the zoo's models give onnxruntime's outputs."""

import platform

import numpy as np
import pytest

from bench.catalog import ALL_MODELS, DEEP_TOLERANCE, OPTIMIZED_MINILM, SMALL_YOLO, case_folder
from harness.cases import Case
from harness.oracle import Oracle

pytestmark = pytest.mark.slow

ISAS = ["scalar", "neon"] if platform.machine() == "aarch64" else ["scalar", "avx2", "avx512", "vnni"]


def existing_case(name):
    folder = case_folder(name)
    assert folder.exists(), f"{folder} is missing; tests/bench/get-models makes it"
    return folder


@pytest.mark.parametrize("isa", ISAS)
@pytest.mark.parametrize("name", [name for name in ALL_MODELS if name != f"{SMALL_YOLO}-qdq"])
def test_on_each_instruction_set(commands, name, isa):
    commands.check_case(existing_case(name), run_flags=["--isa", isa], tolerance=DEEP_TOLERANCE)


@pytest.mark.parametrize("isa", ISAS)
@pytest.mark.parametrize("name", [SMALL_YOLO, "yolo11n_640"])
def test_an_8_bit_yolo_is_as_near_its_float_model_as_onnxruntimes(commands, name, isa):
    """It amplifies each rounding: onnxruntime's integer and float kernels put single boxes a tenth apart."""
    case, floats = Case(existing_case(f"{name}-qdq")), Oracle(Case(existing_case(name)).model)
    plan = commands.compile(case.model)
    for data in case.data_sets():
        [exact], [ours] = floats.run(data.inputs), commands.run(plan, data.inputs, "--isa", isa)
        for part in (np.s_[:, :4], np.s_[:, 4:]):  # Boxes, then scores.
            assert np.linalg.norm((ours - exact)[part]) < 1.2 * np.linalg.norm(
                (data.outputs[0] - exact)[part]
            )


@pytest.mark.parametrize("name", ["mobilenet_v2", "resnet18"])
def test_on_emulated_neon(arm_commands, name):
    flags = ["--target", "neon", "--no-fallback"]
    arm_commands.check_case(existing_case(name), run_flags=flags, tolerance=DEEP_TOLERANCE)


def test_the_optimizers_minilm(commands):
    floats, in_bytes = map(existing_case, OPTIMIZED_MINILM)
    commands.check_case(floats, tolerance=DEEP_TOLERANCE)
    # Each rounding to bytes that goes the other way spreads, so the float model is the yardstick for both.
    data, exact = (next(Case(folder).data_sets()) for folder in (in_bytes, floats))
    ours = commands.run(commands.compile(Case(in_bytes).model), data.inputs)[0]
    assert np.linalg.norm(ours - exact.outputs[0]) < 1.2 * np.linalg.norm(data.outputs[0] - exact.outputs[0])
