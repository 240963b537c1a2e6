"""Each limit can be moved with --limit, and a refusal names the one that was passed."""

import numpy as np
import pytest
from PIL import Image

from commands.models import SAMPLE
from harness.models import parse_model
from kept.plans import FOLDER, data_of

CONTROL_FLOW = FOLDER / "version-1/control-flow.plan"
CLASSIFIER = FOLDER / "version-1/classifier.plan"
PASSED = [
    (CLASSIFIER, "rank=3", "rank limit is 3"),
    (CLASSIFIER, "nodes=2", "limit of 2"),
    (CLASSIFIER, "tensor-bytes=512", "limit"),
    (CONTROL_FLOW, "subgraph-depth=1", "depth limit of 1"),
]


@pytest.mark.parametrize(("plan", "limit", "words"), PASSED)
def test_onnxc_refuses_a_model_past_one(commands, plan, limit, words):
    assert words in commands.refusal(plan.with_suffix(".onnx"), "--limit", limit)


@pytest.mark.parametrize(
    ("plan", "limit", "words"),
    [
        *PASSED,
        (CLASSIFIER, "arena-bytes=1K", "arena size limit is 1"),
        (CONTROL_FLOW, "loop-trips=2", "loop trip limit of 2"),
    ],
)
def test_onnxrun_refuses_a_plan_past_one(commands, plan, limit, words):
    flags = commands.input_flags(data_of(plan).inputs)
    assert words in commands.onnxrun(plan, *flags, "--limit", limit, status=1).stderr


def test_what_just_meets_the_limits_runs(commands):
    commands.run(
        CONTROL_FLOW, data_of(CONTROL_FLOW).inputs, "--limit=loop-trips=3", "--limit=subgraph-depth=2"
    )


def test_a_constant_that_would_grow_past_its_limit_is_left_to_the_run(commands):
    model = parse_model("""g (float[1] x) => (y) <int64[2] shape = {200, 300}, float[1] k = {2}> {
        wide = Expand(k, shape)
        y = Concat <axis = 0> (wide, wide)
    }""")
    folded, unfolded = commands.compile(model), commands.compile(model, "--limit", "folded-bytes=1K")
    assert unfolded.stat().st_size < 4096 < folded.stat().st_size
    np.testing.assert_array_equal(commands.run(unfolded, [np.ones(1, "f")])[0], np.full((400, 300), 2))


def test_the_limit_on_pictures(commands, tmp_path):
    Image.new("L", (40, 30)).save(tmp_path / "picture.png")
    arguments = commands.compile(SAMPLE), "-i", tmp_path / "picture.png", "--limit"
    commands.onnxrun(*arguments, "picture-pixels=1200")
    assert "limit of 1199 pixels" in commands.onnxrun(*arguments, "picture-pixels=1199", status=1).stderr


@pytest.mark.parametrize(
    ("limit", "words"),
    [("speed=1", "loop-trips"), ("rank=13", "12 at most"), ("nodes=0", "1"), ("nodes", "=N")],
)
def test_a_wrong_limit_is_wrong_usage(commands, limit, words):
    assert words in commands.onnxrun(CLASSIFIER, "--limit", limit, status=2).stderr


@pytest.mark.parametrize("condition", ["Identity(go)", "Constant<value = bool {1}>()", "Less(zero, trips)"])
def test_a_loop_that_cannot_end_within_the_limit_is_refused_at_once(commands, condition):
    """Running up to this limit would take years."""
    plan = commands.compile(counting_loop(condition))
    flags = ["--limit", f"loop-trips={2**50}"]
    refused = commands.onnxrun(plan, "-i", f"trips={2**51}", *flags, status=1)
    assert "loop trip limit" in refused.stderr
    assert commands.run(plan, [np.array(5)], *flags) == [5]


@pytest.mark.parametrize("condition", ["Less(trip, three)", "Less(sum, three)"])
def test_a_loop_that_ends_early_may_allow_itself_any_number_of_trips(commands, condition):
    commands.check_model(counting_loop(condition), [np.array(2**62)])


def counting_loop(condition):
    return parse_model(f"""g (int64 trips) => (int64 total)
        <int64 zero = {{0}}, int64 one = {{1}}, int64 three = {{3}}, bool yes = {{1}}> {{
        total = Loop(trips, yes, zero) <body = b (int64 trip, bool go, int64 sum) => (again, next) {{
            again = {condition}
            next = Add(sum, one)
        }}>
    }}""")
