"""A runtime that is built with -Dplans runs those plans on the same kernels, and refuses other operators."""

import json
from dataclasses import replace

import numpy as np
import pytest
from onnx import numpy_helper, parser

from harness.commands import BUILD, ROOT, call
from harness.compare import assert_all_close

SAMPLE = ROOT / "samples/fashion"
HEADER = '<ir_version: 9, opset_import: ["" : 17]>\n'
# Only the bodies have these operators.
BRANCHES = """
branches (bool c, float[2, 6] x) => (float[2, 6] y) {
  y = If (c) <
    then_branch = sums () => (float[2, 6] a) { axis = Constant <value = int64 {1}> () a = CumSum (x, axis) },
    else_branch = best () => (float[2, 6] b) { b = Hardmax (x) }
  >
}"""
STRANGER = "stranger (float[3, 3] x) => (float y) { y = Det (x) }"
# Its plan has the sample's operators, with windows, activations and a reduction that the sample lacks.
COUSIN = """
cousin (float[1, 1, 28, 28] x) => (float[1, 32, 1, 1] y) {
  spread = Conv (x, first)
  a = Conv <group = 32, pads = [2, 2, 2, 2]> (spread, wide)
  b = Sigmoid (a)
  c = Conv <group = 8> (b, grouped)
  y = ReduceL2 <axes = [2, 3]> (c)
}"""


def configure(folder, *plans, status=0):
    options = ["-Dcompiler=false", "-Dwerror=true", "-Dplans=" + ",".join(map(str, plans))]
    return call("meson", "setup", folder, ROOT, *options, status=status).stdout


def kernels_of(commands, plan, inputs):
    report = commands.onnxrun(plan, *commands.input_flags(inputs), "--profile", "--json", "--runs", 1)
    return sorted(step["kernel"] for step in json.loads(report.stdout)["steps"])


@pytest.mark.slow
def test_it_runs_its_plans_and_no_other_operator(commands):
    random = np.random.default_rng(1)
    picture, rows = random.random((1, 1, 28, 28), np.float32), random.random((2, 6), np.float32)
    branches = commands.compile(parser.parse_model(HEADER + BRANCHES))
    eight_bits = ("--type", "qasymm8", "--calibrate", SAMPLE / "pictures")
    cases = [
        (commands.compile(SAMPLE / "model.onnx"), [picture]),
        (commands.compile(SAMPLE / "model.onnx", *eight_bits), [picture]),
        (branches, [np.array(True), rows]),
        (branches, [np.array(False), rows]),
    ]
    build = commands.scratch / "build"
    configure(build, *{plan for plan, _ in cases})
    call("ninja", "-C", build, "tools/onnxrun", "packaging/libonnxplan.a")
    seen = call(
        "nm", "--extern-only", "--defined-only", "-j", build / "packaging/libonnxplan.a"
    ).stdout.split()
    assert {name.split("_")[0] for name in seen} == {"onnxplan"}
    small = replace(commands, runner=(build / "tools/onnxrun",))

    for plan, inputs in cases:
        np.testing.assert_array_equal(small.run(plan, inputs), commands.run(plan, inputs))
        assert kernels_of(small, plan, inputs) == kernels_of(commands, plan, inputs)
    cousin = parser.parse_model(HEADER + COUSIN)
    for name, shape in (("first", (32, 1, 3, 3)), ("wide", (32, 1, 5, 5)), ("grouped", (32, 4, 3, 3))):
        cousin.graph.initializer.append(numpy_helper.from_array(random.random(shape, np.float32) - 0.5, name))
    plan = commands.compile(cousin)
    assert_all_close(small.run(plan, [picture]), commands.run(plan, [picture]))
    assert kernels_of(small, plan, [picture]) != kernels_of(commands, plan, [picture])

    refusal = small.onnxrun(commands.compile(parser.parse_model(HEADER + STRANGER)), status=1).stderr
    assert "made for other plans, has no operator 'Det'" in refusal
    refusal = small.onnxrun(branches, "--target", "cl", "--no-fallback", status=1).stderr
    assert "'cl' is not available" in refusal
    for folder, is_kept in ((BUILD, True), (build, False)):
        assert ("ops::Det::" in call("nm", "--demangle", folder / "tools/onnxrun").stdout) == is_kept


def test_a_file_that_is_no_plan_is_named(tmp_path):
    assert "model.onnx cannot be read as a plan" in configure(tmp_path, SAMPLE / "model.onnx", status=1)
