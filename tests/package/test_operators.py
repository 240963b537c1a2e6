"""Custom operators in Python."""

import numpy as np
import pytest

import onnxplan
from harness.commands import ROOT
from harness.models import noise
from onnxplan import Operator
from package.models import model

X = noise(2, 3)
ONE = model("g (float[n, 3] x) => (y) { z = mine.Op (x)  y = Neg (z) }")


def alike(x):
    return x.dtype, x.shape


def run(source, operator, *inputs):
    return onnxplan.Executor(onnxplan.compile(source, operators=[operator])).run(*inputs)


def test_it_gets_inputs_and_attributes_and_gives_several_outputs():
    source = model("""g (float[n, 3] x) => (y, z) <int64[1] c = {4}> {
        y, z = mine.Op <i = 2, f = 0.5, s = "é", many = [1], reals = [1.5, 2.5]> (x, "", c) }""")
    seen = []

    def rule(x, absent, c, **attributes):
        seen.append((absent, c.data.tolist(), attributes))
        return [(np.float32, (x.shape[0] + 1, 3)), (np.int64, ())]

    def kernel(x, absent, c, i, **others):
        return np.vstack([x, x[:1]]), c[0] * i

    np.testing.assert_equal(run(source, Operator("mine", "Op", rule, kernel), X), [np.vstack([X, X[:1]]), 8])
    assert seen == 2 * [(None, [4], {"i": 2, "f": 0.5, "s": "é", "many": [1], "reals": [1.5, 2.5]})]


def test_a_size_may_depend_on_data():
    def rule(x):
        return x.dtype, [None if x.data is None else np.count_nonzero(x.data > 0)]

    executor = onnxplan.Executor(
        onnxplan.compile(ONE, operators=[Operator("mine", "Op", rule, lambda x: x[x > 0])])
    )
    for x in (X, -X, 0 * X):
        np.testing.assert_array_equal(executor.run(x)[0], -x[x > 0], strict=True)


def test_it_replaces_a_built_in_operator_in_a_loop():
    source = model("""g (float[2, 3] x) => (y) <int64 trips = {3}> {
        y = Loop (trips, "", x) <body = trip (int64 i, bool c, float[2, 3] a) => (bool go, float[2, 3] b) {
            go = Identity (c)  b = Exp (a) }> }""")
    np.testing.assert_equal(run(source, Operator("", "Exp", alike, lambda x: 2 * x), X)[0], 8 * X)


def test_a_saved_plan_names_it_and_a_session_takes_it():
    negate = Operator("mine", "Op", alike, np.negative)
    saved = bytes(onnxplan.compile(ONE, operators=[negate]))
    with pytest.raises(onnxplan.UnsupportedError, match=r"custom operator mine\.Op"):
        onnxplan.Plan(saved)
    options = onnxplan.SessionOptions(compile_options={"operators": [negate]})
    for source in (saved, ONE):
        np.testing.assert_equal(onnxplan.InferenceSession(source, options).run(None, {"x": X})[0], X)


def test_a_library_serves_too():
    source = model("g (float[2, 3] x) => (y) { y = com.example.Repeat <times = 2> (x) }")
    # From the package's own build: Python cannot load a library that has a sanitizer.
    np.testing.assert_equal(run(source, ROOT / "build/samples/operators.so", X)[0], X.repeat(2, axis=1))


def test_what_a_kernel_keeps_or_changes_is_its_own():
    kept = []

    def kernel(x):
        kept.append(x)
        x += 1
        return x

    given = X.copy()
    run(ONE, Operator("mine", "Op", alike, kernel), given)
    np.testing.assert_equal([given, kept[0]], [X, X + 1])


def test_an_exception_comes_through_and_the_executor_goes_on():
    def kernel(x):
        if x[0, 0] == 0:
            raise KeyError("mine")
        return x

    executor = onnxplan.Executor(onnxplan.compile(ONE, operators=[Operator("mine", "Op", alike, kernel)]))
    with pytest.raises(KeyError, match="Op 'z'"):
        executor.run(0 * X)
    with pytest.raises(onnxplan.InvalidError):
        executor.run(X.T)
    np.testing.assert_equal(executor.run(X)[0], -X)


@pytest.mark.parametrize(
    ("rule", "kernel", "kind", "words"),
    [
        (lambda x: 1 / 0, np.negative, ZeroDivisionError, "shape rule"),
        (lambda x: None, np.negative, TypeError, "NoneType"),
        (lambda x: (str, x.shape), np.negative, TypeError, "cannot hold"),
        (lambda x: (x.dtype, [-1]), np.negative, ValueError, "size -1"),
        (lambda x: (x.dtype, [1] * 13), np.negative, ValueError, "rank 13"),
        (lambda x: (x.dtype, [2**40, 2**20]), np.negative, onnxplan.LimitError, "limit"),
        (lambda x: (x.dtype, [None]), np.negative, ValueError, "leaves output 0"),
        (
            lambda x: (x.dtype if x.data is None else np.int8, x.shape),
            np.negative,
            ValueError,
            "compiled as f32",
        ),
        (alike, np.transpose, ValueError, r"gives f32\[3, 2\]"),
        (alike, lambda x: x.astype("d"), ValueError, "gives f64"),
        (alike, lambda x: [], ValueError, "0 outputs"),
        (alike, lambda x: None, TypeError, "NoneType"),
    ],
    ids=range(12),
)
def test_a_faulty_operator_raises(rule, kernel, kind, words):
    with pytest.raises(kind, match=words):
        run(ONE, Operator("mine", "Op", rule, kernel), X)


def test_a_kernel_cannot_close_its_own_executor():
    executor = onnxplan.Executor(
        onnxplan.compile(ONE, operators=[Operator("mine", "Op", alike, lambda x: executor.close())])
    )
    with pytest.raises(onnxplan.InvalidError, match="is running"):
        executor.run(X)
