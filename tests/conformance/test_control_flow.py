"""If, Loop and Scan against onnxruntime."""

import itertools

import numpy as np
import pytest

from harness.compare import assert_all_close
from harness.models import noise, parse_model
from harness.oracle import Oracle

X = noise(2, 3)
FLAGS = [np.array(True), np.array(False)]


def check(commands, graph, data_sets, opset=21):
    model = parse_model(graph, opset)
    for flags in ([], ["-O0"]):
        plan = commands.compile(model, *flags)
        for inputs in data_sets:
            assert_all_close(commands.run(plan, inputs), Oracle(model).run(inputs))
    return plan


def test_nested_branches_read_different_outer_values(commands):
    graph = """g (bool c, bool d, float[n, 3] x) => (y) <float[3] w = {1, 2, 3}> {
        y = If(c) <
            then_branch = t () => (r) {
                r = If(d) <
                    then_branch = tt () => (s) { s = Mul(late, w) },
                    else_branch = te () => (s) { s = Sub(x, late) }>
            },
            else_branch = e () => (r) { r = Add(other, x) }>
        late = Exp(x)
        other = Relu(x)
    }"""
    check(commands, graph, [[c, d, X] for c, d in itertools.product(FLAGS, FLAGS)])


def test_branches_differ_in_rank_and_one_would_fail(commands):
    graph = """g (bool c, float[n, 3] x) => (y) <int64[1] six = {6}> {
        z = If(c) <
            then_branch = t () => (r) { r = Reshape(x, six) },
            else_branch = e () => (r) { r = Neg(x) }>
        y = Softmax(z)
    }"""
    check(commands, graph, [[FLAGS[0], X], [FLAGS[1], noise(5, 3)]])


def test_a_known_condition_leaves_no_branch(commands):
    graph = """g (float[n, 3] x) => (y) <int64[1] three = {3}> {
        width = Shape<start = 1>(x)
        c = Equal(width, three)
        y = If(c) <then_branch = t () => (r) { r = Relu(x) }, else_branch = e () => (r) { r = Neg(x) }>
    }"""
    assert [step["op"] for step in commands.info(check(commands, graph, [[X]]))["steps"]] == ["Relu"]


def test_carried_values_change_size_and_pass_it_on(commands):
    graph = """g (int64 trips, float[2, 3] x) => (a, b, sizes) {
        a, b, sizes = Loop(trips, , x, x) <
          body = f (int64 i, bool go, float[] p, float[] q) => (on, r, s, size) {
            on = Identity(go)
            r = Concat<axis = 0>(p, x)
            s = Neg(p)
            size = Shape(q)
        }>
    }"""
    check(commands, graph, [[np.array(trips), X] for trips in (1, 4)])


def test_a_carried_value_changes_rank(commands):
    graph = """g (int64 trips, float[2, 3] x) => (y) <int64[1] front = {0}> {
        y = Loop(trips, , x) <body = f (int64 i, bool go, float[] p) => (on, r) {
            on = Identity(go)
            r = Unsqueeze(p, front)
        }>
    }"""
    check(commands, graph, [[np.array(trips), X] for trips in (0, 1, 3)])


def test_a_while_loop_around_a_counted_one(commands):
    graph = """g (bool start, float limit) => (y) <float one = {1}> {
        y = Loop("", start, one) <body = f (int64 i, bool go, float p) => (on, r) {
            doubled = Add(p, p)
            r = Loop(i, , doubled) <body = h (int64 j, bool more, float q) => (again, s) {
                again = Identity(more)
                s = Add(q, one)
            }>
            on = Less(r, limit)
        }>
    }"""
    check(commands, graph, [[start, np.array(100, np.float32)] for start in FLAGS])


SCAN_BODY = (
    "body = f (float[] s, float[] a, float[] b) => (t, u) { p = Mul(s, a)  t = Add(p, b)  u = Mul(t, gain) }"
)


@pytest.mark.parametrize(
    "attributes",
    [
        "scan_input_directions = [1, 0], scan_output_directions = [1]",
        "scan_input_axes = [1, -2], scan_output_axes = [-1]",
        "scan_input_axes = [1, 1], scan_output_axes = [1], scan_input_directions = [0, 1]",
    ],
)
def test_scan(commands, attributes):
    graph = f"""g (float[2, 3] first, float[2, n, 3] x, float[2, n, 3] z, float gain) => (last, all) {{
        last, all = Scan(first, x, z) <num_scan_inputs = 2, {attributes}, {SCAN_BODY}>
    }}"""
    check(commands, graph, [[X, noise(2, 2, 3), -noise(2, 2, 3), noise()]])


def test_scan_over_a_batch_in_opset_8(commands):
    graph = f"""g (float[2, 3] first, float[2, n, 3] x, float[2, n, 3] z, float gain) => (last, all) {{
        last, all = Scan("", first, x, z) <num_scan_inputs = 2, directions = [1, 0], {SCAN_BODY}>
    }}"""
    check(commands, graph, [[X, noise(2, n, 3), -noise(2, n, 3), noise()] for n in (1, 5)], opset=8)


def test_each_item_of_a_scan_in_opset_8_has_its_own_length(commands):
    graph = f"""g (int64[2] lengths, float[2, 3] first, float[2, n, 3] x, float[2, n, 3] z, float gain)
            => (last, all) {{
        last, all = Scan(lengths, first, x, z) <num_scan_inputs = 2, directions = [1, 0], {SCAN_BODY}>
    }}"""
    operands = [X, noise(2, 5, 3), -noise(2, 5, 3), noise()]
    plan = check(commands, graph, [[np.array(lengths), *operands] for lengths in ([5, 2], [1, 3])], opset=8)
    flags = commands.input_flags([np.array([6, 1]), *operands])
    assert "out of range" in commands.onnxrun(plan, *flags, status=1).stderr
