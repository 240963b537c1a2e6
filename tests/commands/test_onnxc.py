import re
import shutil

import numpy as np
import onnx
import pytest

from commands.models import SAMPLE, echo, parse

UNSUPPORTED = parse("""
    g (float[2] x) => (float[2] y) {
        a = custom.Frobnicate (x)
        b = Relu (a)
        c = Twiddle (b)
        y = custom.Frobnicate (c)
    }""")

# Each tensor is within the limit for one, but the three together pass that for the arena.
HUGE_ARENA = parse("""
    g (float[80000, 1] x, float[1, 80000] y) => (float[1, 1] z) {
        a = Add (x, y)
        b = Softmax (a)
        c = MatMul (a, b)
        z = ReduceMax (c)
    }""")


def test_the_summary_agrees_with_the_model_and_the_plan(commands, tmp_path):
    plan = tmp_path / "model.plan"
    finished = commands.onnxc(SAMPLE, "-o", plan, "--dim", "batch=1")
    info = commands.info(plan, "--threads", 1)
    assert finished.stdout == (
        f"{plan}: {len(onnx.load(SAMPLE).graph.node)} nodes in, {len(info['steps'])} steps out, "
        f"weights {info['weight_bytes'] / 1024:.1f} KiB, arena {info['arena_bytes'] / 1024:.1f} KiB\n"
    )
    assert finished.stderr == ""


def test_the_summary_of_a_dynamic_model_gives_no_arena(commands, tmp_path):
    assert "arena depends on the input shapes" in commands.onnxc(SAMPLE, "-o", tmp_path / "p").stdout


def test_o0_leaves_the_batchnorms_in(commands):
    def batchnorms(*flags):
        return sum(
            "BatchNorm" in step["op"] for step in commands.info(commands.compile(SAMPLE, *flags))["steps"]
        )

    assert batchnorms() == 0
    assert batchnorms("-O0") == sum(
        node.op_type == "BatchNormalization" for node in onnx.load(SAMPLE).graph.node
    )


@pytest.mark.parametrize("flags", [[], ["-O0"]])
def test_the_same_model_gives_the_same_bytes(commands, tmp_path, flags):
    elsewhere = shutil.copy(SAMPLE, tmp_path / "another name.onnx")
    assert commands.compile(SAMPLE, *flags).read_bytes() == commands.compile(elsewhere, *flags).read_bytes()


@pytest.mark.parametrize("flags", [["--shape", "picture=3x1x28x28"], ["--dim", "batch=3"]])
def test_a_pinned_plan_takes_that_shape_alone(commands, flags):
    plan = commands.check_model(SAMPLE, [np.ones((3, 1, 28, 28), np.float32)], flags)
    assert commands.info(plan)["outputs"][0]["shape"] == [3, 10]
    commands.onnxrun(plan, *commands.input_flags([np.ones((2, 1, 28, 28), np.float32)]), status=1)


def test_pins_may_be_repeated_and_name_anything(commands):
    model = echo(None, names=["a=b", "c:0"])
    inputs = commands.info(commands.compile(model, "--shape", "a=b=2x3", "--shape", "c:0="))["inputs"]
    assert [port["shape"] for port in inputs] == [[2, 3], []]


@pytest.mark.parametrize(
    ("flag", "value", "words"),
    [
        ("--shape", "image=1x1x28x28", "picture"),
        ("--shape", "picture=1x28", "picture"),
        ("--dim", "n=1", "batch"),
    ],
)
def test_a_pin_that_does_not_fit_is_refused(commands, tmp_path, flag, value, words):
    assert words in commands.onnxc(SAMPLE, "-o", tmp_path / "p", flag, value, status=1).stderr


def test_one_message_lists_every_unsupported_operator(commands, tmp_path):
    message = commands.onnxc(commands.save(UNSUPPORTED), "-o", tmp_path / "p", status=1).stderr
    assert [message.count(word) for word in ("error:", "Frobnicate", "Twiddle", "Relu")] == [1, 1, 1, 0]


@pytest.mark.parametrize(
    ("model", "words"), [(UNSUPPORTED, "Twiddle"), (HUGE_ARENA, "arena.*limit|limit.*arena")]
)
def test_a_failed_compile_leaves_the_old_plan(commands, model, words):
    plan = commands.compile(SAMPLE)
    before = plan.read_bytes()
    assert re.search(words, commands.onnxc(commands.save(model), "-o", plan, status=1).stderr)
    assert plan.read_bytes() == before
    assert list(plan.parent.iterdir()) == [plan]


def test_the_model_is_never_overwritten(commands, tmp_path):
    model = shutil.copy(SAMPLE, tmp_path / "model.onnx")
    assert "overwrite" in commands.onnxc(model, "-o", f"{tmp_path}/./model.onnx", status=1).stderr
    assert model.read_bytes() == SAMPLE.read_bytes()


def test_a_plan_that_cannot_be_written_is_named(commands, tmp_path):
    plan = tmp_path / "absent/model.plan"
    assert str(plan) in commands.onnxc(SAMPLE, "-o", plan, status=1).stderr
