"""What calibration makes of a model. Every ratio is held against onnxruntime's float outputs."""

import numpy as np
import pytest

from commands.calibration import calibrate, operators, refusal, with_weights
from commands.models import FASHION, SAMPLE, parse
from harness.compare import decibels
from harness.models import noise
from harness.oracle import Oracle

ROWS = noise(64, 16)


def chain(first=None, second=None):
    graph = """
        g (float[n, 16] x) => (float[n, 16] last) {
            first = MatMul (x, a)
            second = MatMul (first, b)
            third = MatMul (second, c)
            active = Relu (third)
            last = MatMul (active, d)
        }"""
    weights = dict(zip("abcd", noise(4, 16, 16), strict=True))
    return with_weights(graph, weights | ({} if first is None else {"a": first, "b": second}))


def lopsided_chain():
    """One channel of `first` is so wide that all the others round to nothing."""
    first, second = noise(2, 16, 16)
    first[:, 0] *= 3000
    second[0] /= 3000
    return chain(first, second)


def true_decibels(commands, model, plan, *inputs):
    return decibels(commands.run(plan, inputs)[0], Oracle(model).run(inputs)[0])


@pytest.mark.parametrize("level", ["-O0", "-O1"])
def test_the_sample_becomes_integer_steps_between_float_ends(commands, level):
    result = calibrate(commands, SAMPLE, FASHION / "pictures", level)

    info = commands.info(result.plan)
    assert {step["type"] for step in info["steps"] if "Conv" in step["op"]} == {"u8"}
    assert [end["type"] for end in info["inputs"] + info["outputs"]] == ["f32", "f32"]
    assert len(result.layers) > 18
    assert list(result.layers.values()) == sorted(result.layers.values())
    assert result.outputs["probabilities"] > 25


def test_the_reported_ratio_is_that_of_the_plan(commands):
    result = calibrate(commands, chain(), commands.save_samples(np.split(ROWS, [1, 8, 40])))

    assert result.outputs["last"] == pytest.approx(
        true_decibels(commands, chain(), result.plan, ROWS), abs=0.1
    )
    assert result.outputs["last"] > 28
    assert set(result.layers) == {"first", "second", "third", "last"}


def test_a_layers_ratio_is_that_of_a_plan_in_which_it_alone_is_8_bit(commands):
    samples = commands.save_samples([ROWS])
    alone = calibrate(commands, chain(), samples, "--keep-float", "first", "--keep-float", "[st]*d")

    reported = calibrate(commands, chain(), samples).layers["last"]

    assert reported == pytest.approx(true_decibels(commands, chain(), alone.plan, ROWS), abs=0.1)


@pytest.mark.parametrize(
    ("pattern", "left"),
    [("second", 3), ("*d", 2), ("irs", 3), ("Linear", 0)],
)
def test_keep_float_takes_names_patterns_parts_and_operators(commands, pattern, left):
    result = calibrate(commands, chain(), commands.save_samples([ROWS]), "--keep-float", pattern)

    assert len(result.layers) == operators(commands, result.plan).count("IntegerLinear") == left
    assert "Linear stays float" in result.stderr
    assert ("no layer 8-bit" in result.stderr) == (left == 0)


def test_a_pattern_that_matches_nothing_is_refused(commands):
    message = refusal(commands, chain(), commands.save_samples([ROWS]), "--keep-float", "frist")
    assert "'frist' matches no layer" in message
    assert "'first'" in message


def test_min_snr_keeps_the_culprits_in_float_and_no_others(commands):
    model, samples = lopsided_chain(), commands.save_samples([ROWS])
    plain = calibrate(commands, model, samples, "--min-snr", "-50")
    assert next(iter(plain.layers)) == "second"
    assert plain.outputs["last"] < 10
    assert "too noisy" in plain.verdict
    assert "expect wrong answers" in plain.stderr

    mended = calibrate(commands, model, samples, "--min-snr", "25")

    assert mended.kept_float == ["second"]
    assert operators(commands, mended.plan).count("IntegerLinear") == 3
    assert mended.outputs["last"] == pytest.approx(true_decibels(commands, model, mended.plan, ROWS), abs=0.1)
    assert mended.outputs["last"] >= 25


def test_a_plan_of_noise_is_mended_unasked(commands):
    model = lopsided_chain()

    result = calibrate(commands, model, commands.save_samples([ROWS]))

    assert "1 of 4 layers stay float" in result.stderr
    assert "Verdict: sound" in result.verdict
    assert "75% of the layers' multiply-adds" in result.verdict
    assert true_decibels(commands, model, result.plan, ROWS) > 25


def test_the_report_ends_with_the_worst_layers_and_a_verdict(commands, tmp_path):
    flags = ["--type", "qasymm8", "--calibrate", FASHION / "pictures"]
    *_, layers, ending = commands.onnxc(SAMPLE, "-o", tmp_path / "brief.plan", *flags).stdout.split("\n\n")

    whole = calibrate(commands, SAMPLE, FASHION / "pictures")
    assert [line.split()[-1] for line in layers.splitlines()[2:]] == list(whole.layers)[:5]
    assert ending.startswith("Verdict: sound")


def test_min_snr_at_its_extremes(commands):
    samples = commands.save_samples([ROWS])
    assert calibrate(commands, chain(), samples, "--min-snr", "-3").kept_float == []

    strict = calibrate(commands, chain(), samples, "--min-snr", "90")

    assert len(strict.kept_float) == 4
    assert true_decibels(commands, chain(), strict.plan, ROWS) >= 90
    assert "no layer 8-bit" in strict.stderr


def test_min_snr_needs_a_layer(commands):
    model = parse("g (float[n, 16] x) => (int64[n, 1] y) { y = ArgMax <axis = 1> (x) }")
    assert "no float output" in refusal(commands, model, commands.save_samples([ROWS]), "--min-snr", "20")


def test_least_error_ranges_clip_an_outlier_and_min_max_ones_do_not(commands):
    model = with_weights(
        "g (float[n, 16] x) => (float[n, 16] y) { y = MatMul (x, w) }",
        {"w": np.diag([0] + [1] * 15)},  # Only the input's range feels the outlier.
    )
    rows = noise(100_000, 16)
    rows[0, 0] = 200
    samples = commands.save_samples([rows])

    clipped, whole = (
        true_decibels(
            commands,
            model,
            calibrate(commands, model, samples, "--ranges", rule, "--min-snr", "0").plan,
            rows,
        )
        for rule in ("least-error", "MIN-MAX")
    )

    step = (200 - rows.min()) / 255
    assert whole == pytest.approx(-10 * np.log10(step**2 / 12), abs=0.3)
    assert clipped > whole + 3


def test_like_parts_are_joined_with_no_step_between(commands):
    graph = """
        g (float[n, 16] x) => (float[n, 16] y) {
            pair = MatMul (x, a)  left, right = Split <axis = 1> (pair)  more = MatMul (right, b)
            all = Concat <axis = 1> (left, right, more)  y = MatMul (all, c)
        }"""
    model = with_weights(graph, {"a": noise(16, 32), "b": 1.2 * np.eye(16), "c": noise(48, 16)})

    plan = calibrate(commands, model, commands.save_samples([ROWS]), "--ranges", "min-max").plan

    assert "Requantize" not in operators(commands, plan)
    assert true_decibels(commands, model, plan, ROWS) > 30


def test_no_steps_are_spent_where_an_activation_is_flat(commands):
    graph = "g (float[n, 16] x) => (float[n, 16] y) { a = MatMul (x, w)  b = Tanh (a)  y = MatMul (b, v) }"
    model = with_weights(graph, {"w": np.diag([200] + [1] * 15), "v": noise(16, 16)})

    plan = calibrate(commands, model, commands.save_samples([ROWS]), "--min-snr", "-50").plan

    assert true_decibels(commands, model, plan, ROWS) > 20


def test_each_channel_has_its_own_weight_scale(commands):
    """A narrow channel's weights would all round to 0 beside the wide one's."""
    weights = np.zeros((16, 2))
    weights[0, 0], weights[1:, 1] = 1000, 1
    rows = np.abs(ROWS) * ([0] + [1] * 15)
    model = with_weights("g (float[n, 16] x) => (float[n, 2] y) { y = MatMul (x, w) }", {"w": weights})
    rows = rows.astype(np.float32)

    plan = calibrate(commands, model, commands.save_samples([rows])).plan

    assert true_decibels(commands, model, plan, rows) > 40


@pytest.mark.parametrize("level", ["-O0", "-O1"])
def test_biases_make_up_for_rounded_weights(commands, level):
    weights = np.full((2, 64, 1, 1), 0.4)  # In steps of 1, these round to 0.
    weights[:, 0, 0, 0] = 127, -127
    model = with_weights(
        "g (float[1, 64, 8, 8] x) => (float[1, 2, 8, 8] y) { y = Conv (x, w) }", {"w": weights}
    )
    picture = np.random.default_rng(0).random((1, 64, 8, 8), np.float32)

    plan = calibrate(commands, model, commands.save_samples([picture]), level).plan

    errors = commands.run(plan, [picture])[0] - Oracle(model).run([picture])[0]
    assert np.abs(errors.mean(axis=(0, 2, 3))).max() < 0.2  # Uncorrected, it is 63 * 0.4 * 0.5.


def test_a_tensor_that_was_always_zero_stays_float(commands):
    result = calibrate(commands, chain(), commands.save_samples([np.zeros_like(ROWS)]))

    assert "zero in every sample" in result.stderr
    assert true_decibels(commands, chain(), result.plan, ROWS) > 90


def test_a_tensor_that_is_not_finite_stays_float(commands):
    graph = """
        g (float[n, 16] x) => (float[n, 16] sound, float[n, 16] broken) {
            sound = MatMul (x, w)
            logarithm = Log (x)
            broken = MatMul (logarithm, w)
        }"""
    model = with_weights(graph, {"w": noise(16, 16)})

    result = calibrate(commands, model, commands.save_samples([ROWS]))

    assert "'broken' stays float" in result.stderr
    assert "NaN" in result.stderr
    assert list(result.layers) == ["sound"]
    assert true_decibels(commands, model, result.plan, ROWS) > 30


def test_a_branch_is_calibrated_only_if_a_sample_takes_it(commands, tmp_path):
    graph = """
        g (float[n, 16] x, bool choice) => (float[n, 16] y) {
            y = If (choice) <then_branch = t () => (float[n, 16] taken) { taken = MatMul (x, a) },
                             else_branch = e () => (float[n, 16] spare) { spare = MatMul (x, b) }>
        }"""
    model = with_weights(graph, dict(zip("ab", noise(2, 16, 16), strict=True)))
    (tmp_path / "samples/0").mkdir(parents=True)
    np.save(tmp_path / "samples/0/x.npy", ROWS)
    np.save(tmp_path / "samples/0/choice.npy", True)

    result = calibrate(commands, model, tmp_path / "samples")

    assert list(result.layers) == ["taken"]
    assert "reached by no sample" in result.stderr
    assert 30 < true_decibels(commands, model, result.plan, ROWS, np.array(True)) < 60
    assert true_decibels(commands, model, result.plan, ROWS, np.array(False)) > 90


def test_quantized_weights_are_kept_and_a_quantized_layer_is_refused(commands):
    def model(operand):
        graph = f"""
            g (float[n, 16] x) => (float[n, 16] y) <float step = {{0.05}}, int8 zero = {{0}}> {{
                x_bytes = QuantizeLinear (x, step, zero)
                rounded = DequantizeLinear (x_bytes, step, zero)
                w_bytes = QuantizeLinear (w, step, zero)
                weights = DequantizeLinear (w_bytes, step, zero)
                y = MatMul ({operand}, weights)
            }}"""
        return with_weights(graph, {"w": noise(16, 16)})

    samples = commands.save_samples([ROWS])
    assert 35 < true_decibels(commands, model("x"), calibrate(commands, model("x"), samples).plan, ROWS) < 60
    assert "quantized already" in refusal(commands, model("rounded"), samples)


def test_a_synthetic_plan_warns_and_names_what_stays_float(commands, tmp_path):
    graph = """
        g (float[1, 4, 6, 6] x) => (float[1, 4, 6, 6] y) {
            mixed = Conv (x, w)
            normalized = LRN <size = 3> (mixed)
            y = Conv (normalized, w)
        }"""
    model, plan = commands.save(with_weights(graph, {"w": noise(4, 4, 1, 1)})), tmp_path / "model.plan"

    compiled = commands.onnxc(model, "-o", plan, "--type", "QASYMM8", "--synthetic")

    assert "LRN stays float: 'normalized'" in compiled.stderr
    assert compiled.stderr.count("outputs mean nothing") == 1
    assert "outputs mean nothing" in commands.onnxrun(plan).stderr
    assert operators(commands, plan).count("IntegerConv") == 2
