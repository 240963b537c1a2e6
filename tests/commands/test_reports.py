"""The summary, --info, --bench, --profile and -v."""

import json

import numpy as np
import pytest

from commands.models import SAMPLE, echo, loop, parse

PRODUCT = parse("g (float[32, 48] a, float[48, 64] b) => (float[32, 64] y) { y = MatMul (a, b) }")


def report(commands, *arguments):
    return json.loads(commands.onnxrun(*arguments, "--json").stdout)


def test_the_summary_describes_each_output(commands):
    run = [commands.compile(echo([4])), *commands.input_flags([np.float32([1, np.nan, 7.5, -2.5])])]
    assert commands.onnxrun(*run).stdout.splitlines() == [
        "x.out: f32[4]",
        "  [1, nan, 7.5, -2.5]",
        "  min -2.5, mean 2, max 7.5 at index 2",
        "  1 of 4 are NaN",
    ]
    (output,) = report(commands, *run)["outputs"]
    assert (output["first_values"], output["argmax"], output["nan_count"]) == ([1, None, 7.5, -2.5], 2, 1)


def test_runs_is_the_exact_count(commands):
    plan = commands.compile(parse("g () => (float[8] y) { y = RandomUniform <shape = [8], seed = 1.0> () }"))
    last = [commands.run(plan, [], *flags)[0].tobytes() for flags in ([], ["--runs", 1], ["--runs", 2])]
    assert last[0] == last[1] != last[2]


def test_info_lists_ports_steps_and_memory(commands):
    plan = commands.compile(SAMPLE)
    info = commands.info(plan)
    assert info["inputs"] == [{"name": "picture", "type": "f32", "shape": [None, 1, 28, 28]}]
    assert info["outputs"] == [{"name": "probabilities", "type": "f32", "shape": [None, 10]}]
    assert {(step["target"], step["type"]) for step in info["steps"] if step["op"] == "Conv"} == {
        ("cpu", "f32")
    }
    assert 0 < info["weight_bytes"] < plan.stat().st_size
    assert info["arena_inputs"] == "'picture' f32[1, 1, 28, 28]"
    assert 0 < info["arena_bytes"] < commands.info(plan, "--shape", "picture=8x1x28x28")["arena_bytes"]
    text = commands.onnxrun(plan, "--info").stdout
    assert all(words in text for words in ("f32[?, 1, 28, 28]", "probabilities", "Conv", "weights", "arena"))


def test_info_describes_a_plan_that_it_cannot_prepare(commands):
    info = commands.info(commands.compile(echo(None)))
    assert (info["inputs"][0]["shape"], info["arena_bytes"]) == (None, None)


def test_info_lists_the_steps_of_bodies(commands):
    plan = commands.compile(loop())
    steps = [(step["op"], step["depth"]) for step in commands.info(plan)["steps"]]
    assert steps.index(("Loop", 0)) < steps.index(("Sin", 1))
    assert "body 0: Sin" in commands.onnxrun(plan, "--info").stdout


def test_bench_reports_ordered_times(commands):
    plan = commands.compile(PRODUCT)
    bench = report(commands, plan, "--bench", "--runs", 7, "--threads", 2, "--isa", "scalar")
    assert [bench[key] for key in ("target", "isa", "threads", "runs")] == ["cpu", "scalar", 2, 7]
    assert 0 < bench["min_ms"] <= bench["median_ms"] <= bench["p99_ms"]
    assert bench["load_ms"] > 0
    assert bench["first_ms"] > 0
    assert "median" in commands.onnxrun(plan, "--bench", "--runs", 1).stdout


def test_profile_counts_a_multiply_add_as_two(commands):
    (step,) = report(commands, commands.compile(PRODUCT), "--profile", "--runs", 3)["steps"]
    assert (step["op"], step["calls"], step["outputs"][0]["shape"]) == ("MatMul", 1, [32, 64])
    assert step["gflops"] * step["ms"] * 1e6 == pytest.approx(2 * 32 * 48 * 64)


def test_profile_shares_add_up(commands):
    plan = commands.compile(SAMPLE, "-O0")
    profile = report(commands, plan, "--profile", "--runs", 3)
    for rows in (profile["steps"], profile["operators"]):
        assert sum(row["ms"] for row in rows) == pytest.approx(profile["total_ms"])
        assert sum(row["share"] for row in rows) == pytest.approx(1)
        slow = sum(row["share"] for row in rows if row["kernel"] == "reference")
        assert slow == pytest.approx(profile["reference_share"])
    text = commands.onnxrun(plan, "--profile", "--runs", 1).stdout
    assert all(words in text for words in ("By step", "By operator", "GFLOP/s", "in reference kernels"))


def test_profile_holds_each_step_against_the_peak_of_its_type(commands):
    plan = commands.compile(
        SAMPLE, "--type", "qasymm8", "--calibrate", SAMPLE.parent / "pictures", "--keep-float", "Linear"
    )
    profile = report(commands, plan, "--profile", "--runs", 1)
    steps = {step["op"]: step for step in profile["steps"]}
    for op, kind in (("IntegerConv", "int8"), ("Linear", "f32")):
        assert steps[op]["peak_share"] == pytest.approx(steps[op]["gflops"] / profile["peak_gflops"][kind])
    assert steps["FromFloat"]["peak_share"] is None


def test_each_arm_processor_has_a_peak(arm_commands):
    profile = report(arm_commands, arm_commands.compile(PRODUCT), "--profile", "--runs", 1)
    assert min(profile["peak_gflops"].values()) > 0


def test_a_trace_nests_steps_in_their_runs(commands, tmp_path):
    flags = commands.input_flags([np.int64(2), np.ones(4, np.float32)])
    commands.onnxrun(commands.compile(loop()), *flags, "--trace", tmp_path / "trace.json", "--runs", 3)
    events = json.loads((tmp_path / "trace.json").read_text())["traceEvents"]
    assert {event["ph"] for event in events} == {"X"}
    runs, sines = ([event for event in events if event["name"].startswith(op)] for op in ("run", "Sin"))
    assert (len(runs), len(sines)) == (3, 6)
    for outer, inner in zip(runs, sines[1::2], strict=True):
        assert outer["ts"] <= inner["ts"] <= inner["ts"] + inner["dur"] <= outer["ts"] + outer["dur"]


def test_profile_counts_the_calls_in_a_body(commands):
    flags = commands.input_flags([np.int64(5), np.ones(4, np.float32)])
    profile = report(commands, commands.compile(loop()), *flags, "--profile", "--runs", 3)
    assert [step["calls"] for step in profile["steps"] if step["op"] == "Sin"] == [5]


def test_verbose_logs_each_step_once(commands):
    plan = commands.compile(PRODUCT)
    assert commands.onnxrun(plan, "-v", "--runs", 3).stderr.count("MatMul") == 1
    assert "MatMul" not in commands.onnxrun(plan).stderr


@pytest.mark.parametrize("flags", [["-v"], ["--info"], ["--profile", "--runs", 1]])
def test_any_bytes_in_names_stay_text(commands, tmp_path, flags):
    name = '"{}\\ é\x1b[2J\x00\x9b'
    model = echo([2], names=[name + "@@"])
    model.graph.node[0].op_type, model.graph.node[0].name = "Sin", name + "@@"
    (tmp_path / "odd.onnx").write_bytes(model.SerializeToString().replace(b"@@", b"\xff\xfe"))
    plan = commands.compile(tmp_path / "odd.onnx")

    finished = commands.onnxrun(plan, *flags)
    for stream in (finished.stdout, finished.stderr):
        assert not set(stream) & set("\x1b\x00\x9b\ufffd")
    assert r'"{}\ é\x1b[2J\x00\x9b\xff\xfe' in finished.stdout
    parsed = report(commands, plan, *flags)
    assert (parsed.get("outputs") or parsed["steps"])[0]["name"].startswith(name + "\ufffd\ufffd")
