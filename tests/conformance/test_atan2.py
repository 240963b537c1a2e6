"""The exporters' spelling of atan2 has that function's meaning."""

import itertools

import numpy as np
import pytest

from gpu.drivers import CL, GLES
from harness.compare import assert_all_close
from harness.models import noise, parse_model
from harness.oracle import Oracle

SIZES = [0, 1e-30, 0.3, 2, 1e30, np.inf]
POINTS = np.array(list(itertools.product([*SIZES, *-np.array(SIZES), np.nan], repeat=2)), np.float32)
Y, X = POINTS.T.copy()
ANGLES = np.where((X == 0) & (Y == 0), 0, np.arctan2(Y, X))

QUADRANTS = """
    slope = Div(y, x)
    a = Atan(slope)
    above = Greater(y, zero)
    up = Add(a, pi)
    down = Sub(a, pi)
    turned = Where(above, up, down)
    left = Less(x, zero)
    angle = Where(left, turned, a)
"""


def atan2(body=QUADRANTS, kind="float", pi=np.pi):
    return parse_model(f"""g ({kind}[n] y, {kind}[n] x) => (angle)
        <float wide_pi = {{{pi}}}, int64 nought = {{0}}> {{
        pi = CastLike(wide_pi, x)
        zero = CastLike(nought, x)
        {body}
    }}""")


@pytest.mark.parametrize("level", ["-O0", "-O1"])
@pytest.mark.parametrize(
    "body",
    [
        QUADRANTS,
        QUADRANTS.replace("Greater(y", "GreaterOrEqual(y").replace("Add(a, pi)", "Add(pi, a)"),
        QUADRANTS.replace("Less(x, zero)", "Greater(zero, x)"),
    ],
    ids=["usual", "or-equal", "mirrored"],
)
def test_every_quadrant_and_axis(commands, level, body):
    assert_all_close(commands.run(commands.compile(atan2(body), level), [Y, X]), [ANGLES])


@pytest.mark.parametrize(("kind", "dtype"), [("float16", np.float16), ("double", np.float64)])
def test_other_floats(commands, kind, dtype):
    y, x = np.array([[0, 1, -1, 0], [0, -1, -2, -1]], dtype)
    assert_all_close(commands.run(commands.compile(atan2(kind=kind)), [y, x]), [np.arctan2(y, x)])


@pytest.mark.parametrize("flags", [CL, GLES], ids=["cl", "gles"])
@pytest.mark.usefixtures("private_gpu_caches")
def test_on_a_gpu(commands, flags):
    plan = commands.compile(atan2())
    assert_all_close(commands.run(plan, [Y, X], *flags), [ANGLES])
    steps = commands.info(plan, *flags, *commands.input_flags([Y, X]))["steps"]
    assert [(step["op"], step["target"]) for step in steps] == [("Atan2", flags[1])]


@pytest.mark.parametrize(
    "model",
    [
        atan2("slope = Div(y, x) angle = Atan(slope)"),
        atan2(pi=3),
        atan2(QUADRANTS.replace("Less(x", "Less(y")),
        atan2(QUADRANTS.replace("up, down", "down, up")),
    ],
    ids=["no-quadrants", "another-constant", "another-test", "other-way-round"],
)
def test_any_other_formula_keeps_its_nan(commands, model):
    assert np.isnan(Oracle(model).run([Y, X])[0][0])
    commands.check_model(model, [Y, X])


@pytest.mark.parametrize("flags", [["-O0"], [], ["--type", "f16"]], ids=str)
@pytest.mark.parametrize("quadrants", [True, False])
def test_the_phase_of_silence_is_zero(commands, flags, quadrants):
    model = parse_model(f"""g (float[1, 64, 1] sound) => (angle)
        <float pi = {{{np.pi}}}, float zero = {{0}}, int64 size = {{16}},
         int64 first = {{0}}, int64 second = {{1}}> {{
        spectrum = STFT(sound, size, "", size)
        x = Gather <axis = -1> (spectrum, first)
        y = Gather <axis = -1> (spectrum, second)
        {QUADRANTS if quadrants else "slope = Div(y, x) angle = Atan(slope)"}
    }}""")
    sound = noise(1, 64, 1) * (np.arange(64) >= 32)[:, None]
    (angles,) = commands.run(commands.compile(model, *flags), [sound])
    np.testing.assert_array_equal(angles[0, :2], 0)
    # The first and last bins lie on the real axis, where rounding decides between pi and -pi.
    assert_all_close([angles[0, 2:, 1:-1]], [Oracle(model).run([sound])[0][0, 2:, 1:-1]])
