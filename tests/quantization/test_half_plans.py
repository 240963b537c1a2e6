"""--type f16: what is marked, what is stored, and what a CPU without f16 arithmetic makes of it."""

import numpy as np
import pytest
from onnx import numpy_helper

from harness.commands import ROOT
from harness.models import noise, parse_model
from harness.oracle import Oracle

HALF = ["--type", "f16"]
# f16 has 11 bits, so each rounding costs up to 5e-4 of the value.
ROUNDING = 5e-3


def with_weights(text, **weights):
    model = parse_model(text)
    model.graph.initializer.extend(numpy_helper.from_array(array, name) for name, array in weights.items())
    return model


def types_by_operator(commands, plan):
    types = {}
    for step in commands.info(plan)["steps"]:
        if step["op"] != "Cast":
            types.setdefault(step["op"], []).append(step["type"])
    return types


@pytest.mark.parametrize("flags", [[], ["-O0"]])
def test_the_sample_stays_right(commands, flags):
    model = ROOT / "samples/fashion/model.onnx"
    plan = commands.check_model(model, [noise(3, 1, 28, 28)], [*HALF, *flags], tolerance=ROUNDING)
    assert set(types_by_operator(commands, plan)["Conv"]) == {"f16"}
    info = commands.info(plan)
    assert [port["type"] for port in info["inputs"] + info["outputs"]] == ["f32", "f32"]
    assert plan.stat().st_size < 0.65 * commands.compile(model, *flags).stat().st_size


def test_weights_are_rounded_once(commands):
    weights = noise(40, 33)
    text = "m (float[2, 40] x) => (float[2, 33] y) { y = MatMul(x, w) }"
    plan = commands.compile(with_weights(text, w=weights), *HALF)
    [rows] = commands.run(plan, [np.eye(2, 40, dtype=np.float32)])
    np.testing.assert_array_equal(rows, weights[:2].astype(np.float16))


def test_an_embedding_table_is_halved(commands):
    model = with_weights(
        "m (int64[3] at) => (float[3, 64] y) { y = Gather(table, at) }", table=noise(500, 64)
    )
    plan = commands.check_model(model, [np.array([0, 499, -2])], HALF, tolerance=ROUNDING)
    assert plan.stat().st_size < 500 * 64 * 3


def test_sizes_keep_every_digit(commands):
    model = with_weights(
        """m (float[n, 4] x) => (float[n, 4] y, float[2] size) {
            y = MatMul(x, w)
            shape = Shape(y)
            real = Cast<to = 1>(shape)
            size = Add(real, real)
        }""",
        w=noise(4, 4),
    )
    _, size = commands.run(commands.compile(model, *HALF), [noise(4099, 4)])
    assert size.tolist() == [8198, 8]


@pytest.mark.parametrize(
    ("tail", "kept"),
    [
        ("big = Constant<value_float = -1e30>() s = Max(p, big) y = Softmax(s)", "Max"),
        ("tiny = Constant<value_float = 1e-12>() a = Abs(p) s = Max(a, tiny) y = Div(p, s)", "Div"),
        ("y = Exp(p)", "Exp"),
    ],
)
def test_numbers_outside_the_range_stay_in_f32(commands, tail, kept):
    model = with_weights(f"m (float[2, 4] x) => (float[2, 4] y) {{ p = MatMul(x, w) {tail} }}", w=noise(4, 4))
    plan = commands.check_model(model, [noise(2, 4)], [*HALF, "-O0"], tolerance=ROUNDING)
    types = types_by_operator(commands, plan)
    assert (types["MatMul"], types[kept]) == (["f16"], ["f32"])


def test_a_body_runs_on_half_weights(commands):
    model = with_weights(
        """m (float[2, 8] x, bool flag) => (float[2, 8] y) {
            p = MatMul(x, w)
            y = If(flag) <then_branch = a () => (float[2, 8] q) { q = MatMul(p, w) },
                          else_branch = b () => (float[2, 8] r) { r = Neg(p) }>
        }""",
        w=noise(8, 8),
    )
    for flag in (True, False):
        commands.check_model(model, [noise(2, 8), np.array(flag)], HALF, tolerance=ROUNDING)


def test_calibration_keeps_and_names_what_would_overflow(commands):
    model = with_weights(
        """m (float[1, 8] x) => (float[1, 8] y) {
            a = MatMul(x, plain)
            b = Tanh(a)
            huge = MatMul(b, up)
            c = Abs(huge)
            back = MatMul(c, down)
            d = Tanh(back)
            y = MatMul(d, last)
        }""",
        plain=noise(8, 8),
        up=np.sign(noise(8, 8)) * 30000,
        down=noise(8, 8) / 10000,
        last=noise(8, 8).T.copy(),
    )
    samples = [noise(6, 1, 8)[index] for index in range(6)]
    plan = commands.scratch / "kept.plan"
    notes = commands.onnxc(
        commands.save(model), "-o", plan, *HALF, "--calibrate", commands.save_samples(samples)
    ).stderr
    assert notes.count("Linear") == 2
    assert "stays f32" in notes
    assert types_by_operator(commands, plan)["Linear"] == ["f16", "f32", "f32", "f16"]
    [expected] = Oracle(model).run(samples[:1])
    np.testing.assert_allclose(commands.run(plan, samples[:1])[0], expected, atol=0.05)


def test_8_bit_settings_are_refused(commands):
    finished = commands.onnxc("m.onnx", "-o", "m.plan", *HALF, "--calibrate", ".", "--min-snr", 20, status=2)
    assert "--min-snr requires --type qasymm8" in finished.stderr
