"""ONNX's node tests, the pitfalls and the real models, on each GPU target. Building their kernels is slow."""

import numpy as np
import pytest

from api.test_one_executor import PITFALLS
from bench import catalog
from bench.test_real_models import existing_case
from conformance.test_node_tests import CASES, check
from gpu.drivers import CL, GLES, Driver
from harness.cases import Case
from harness.player import Player

pytestmark = pytest.mark.slow
each_target = pytest.mark.parametrize("flags", [CL, GLES], ids=["cl", "gles"])


@pytest.fixture(autouse=True)
def _lasting_driver_cache(private_gpu_caches, monkeypatch):
    """PoCL takes half a second for each of a thousand programs, and knows them again by their source."""
    monkeypatch.setenv("POCL_CACHE_DIR", str(catalog.CACHE / "pocl"))


@pytest.fixture(scope="module")
def player_for():
    players = {}
    yield lambda commands, target: players.setdefault(target, Player(commands, threads=1, target=target))
    for player in players.values():
        player.close()


def node_tests():
    """PoCL is too slow for the functions' expanded forms, which only repeat the simple operators."""
    for flags in (CL, GLES):
        for case in CASES:
            if flags == GLES or "_expanded" not in case.name:
                yield pytest.param(case, flags, id=f"{flags[1]}-{case.name}")


@pytest.mark.parametrize(("case", "flags"), list(node_tests()))
def test_a_node(case, flags, commands, player_for, tmp_path):
    check(case, commands, player_for(commands, flags[1]), tmp_path)


@pytest.mark.parametrize("case", PITFALLS, ids=lambda case: case.name)
@each_target
def test_a_pitfall(case, flags, commands):
    commands.check_case(case.folder, run_flags=flags)


@pytest.mark.parametrize("name", catalog.BENCHMARK_MODELS)
@each_target
def test_a_model(name, flags, commands):
    plan = commands.check_case(existing_case(name), run_flags=flags, tolerance=catalog.DEEP_TOLERANCE)
    if flags == CL or name in catalog.IMAGE_MODELS:
        assert [step["op"] for step in commands.info(plan, *flags)["steps"] if step["target"] == "cpu"] == []


@pytest.mark.parametrize("name", ["mobilenet_v2-qdq", "resnet18-qdq-uint8"])
def test_an_8_bit_model_gives_the_bytes_of_the_cpu(name, commands):
    case = Case(existing_case(name))
    plan, inputs = commands.compile(case.model), next(case.data_sets()).inputs
    np.testing.assert_array_equal(commands.run(plan, inputs, *CL), commands.run(plan, inputs))
    for flags in (CL, GLES):
        assert Driver(flags, is_exact=flags == CL).operators_on_cpu(commands, plan) == set()
