"""With default flags, calibration keeps what a model's user reads: scores, coordinates and decisions."""

import numpy as np
import pytest

from commands.calibration import calibrate, operators, with_weights
from harness.compare import decibels
from harness.models import noise
from harness.oracle import Oracle

PICTURE = noise(1, 8, 12, 12)
ROWS = noise(256, 16)


def both(commands, model, array, *flags):
    """Calibrates on the array. Returns that result, its plan's outputs and onnxruntime's."""
    result = calibrate(commands, model, commands.save_samples([array]), *flags)
    return result, commands.run(result.plan, [array]), Oracle(model).run([array])


def detector(outputs="float[1, 7, 144] y", ending=""):
    """Predicts each side of a box as a distribution, and joins boxes of hundreds with scores below 1."""
    graph = f"""
        g (float[1, 8, 12, 12] x) => ({outputs})
            <int64[4] bins = {{1, 4, 16, 144}}, int64[3] rows = {{1, -1, 144}}, float stride = {{32}},
             int64[2] sizes = {{4, 3}}, int64[1] most = {{20}}, float[1] overlap = {{0.5}},
             int64 two = {{2}}> {{
            mixed = Conv (x, w)  gate = Sigmoid (mixed)  features = Mul (mixed, gate)
            sides = Conv (features, to_sides)
            binned = Reshape (sides, bins)
            turned = Transpose <perm = [0, 2, 1, 3]> (binned)
            chances = Softmax <axis = 1> (turned)
            expected = Conv (chances, steps)
            distances = Reshape (expected, rows)
            placed = Add (distances, anchors)
            boxes = Mul (placed, stride)
            logits = Conv (features, to_classes, bias)
            listed = Reshape (logits, rows)
            scores = Sigmoid (listed)
            y = Concat <axis = 1> (boxes, scores)
            {ending}
        }}"""
    weights = {
        "w": noise(16, 8, 1, 1) / 2,
        "to_sides": noise(64, 16, 1, 1) / 4,
        "steps": np.arange(16).reshape(1, 16, 1, 1),
        "anchors": 9 * noise(1, 4, 144),
        "to_classes": noise(3, 16, 1, 1) / 2,
        "bias": np.full(3, -3),
    }
    return with_weights(graph, weights)


@pytest.mark.parametrize("level", ["-O0", "-O1"])
def test_a_decoding_tail_stays_float_and_each_part_is_reported(commands, level):
    result, (rough,), (exact,) = both(commands, detector(), PICTURE, level)

    steps = operators(commands, result.plan)
    assert (steps.count("IntegerConv"), steps.count("Conv"), steps.count("Softmax")) == (3, 1, 1)
    assert np.abs(rough - exact)[:, 4:].max() < 0.05
    for part, rows in (("boxes", slice(0, 4)), ("scores", slice(4, 7))):
        assert result.parts["y", part] == pytest.approx(decibels(rough[:, rows], exact[:, rows]), abs=0.1)
    assert "'scores' of 'y'" in result.verdict


def test_min_snr_holds_for_the_smallest_part(commands):
    plain = calibrate(commands, detector(), commands.save_samples([PICTURE]))
    assert plain.parts["y", "scores"] < 40 < plain.parts["y", "all"]

    _, (rough,), (exact,) = both(commands, detector(), PICTURE, "--min-snr", "40")

    assert decibels(rough[:, 4:], exact[:, 4:]) >= 40


def test_rows_that_swap_places_are_no_noise(commands):
    ending = """
        raw, classes = Split <axis = 1> (y, sizes)
        corners = Transpose <perm = [0, 2, 1]> (raw)
        picks = NonMaxSuppression (corners, classes, most, overlap)
        numbers = Gather <axis = 1> (picks, two)
        found = Gather <axis = 1> (corners, numbers)"""

    result, (rough,), (exact,) = both(commands, detector("float[1, n, 4] found", ending), PICTURE)

    assert rough.shape != exact.shape or decibels(rough, exact) < 15
    assert result.kept_float == []
    assert result.outputs["found"] > 40
    assert 25 < result.parts["found", "scores"] < 40


def test_a_model_that_gives_only_classes_is_judged_on_their_scores(commands):
    first, second = noise(2, 16, 16)
    first[:, 0] *= 3000
    second[0] /= 3000
    graph = """
        g (float[n, 16] x) => (int64[n, 1] y) {
            hidden = MatMul (x, a)  logits = MatMul (hidden, b)  y = ArgMax <axis = 1> (logits)
        }"""

    result, (rough,), (exact,) = both(commands, with_weights(graph, {"a": first, "b": second}), ROWS)

    assert result.kept_float == ["logits"]
    assert np.mean(rough == exact) > 0.95


def test_small_channels_of_one_layer_are_judged_apart(commands):
    """Each of the last two is a difference of inputs that rounding makes equal."""
    rows = ROWS.copy()
    rows[:, 1] = rows[:, 0] + noise(256) / 100
    weights = np.zeros((16, 6))
    weights[:, :4], weights[:2, 4:] = 100 * noise(16, 4), [[1, 2], [-1, -2]]
    model = with_weights("g (float[n, 16] x) => (float[n, 6] y) { y = MatMul (x, w) }", {"w": weights})
    plain = calibrate(commands, model, commands.save_samples([rows]), "--min-snr", "-50")
    assert plain.parts["y", "[:,4:6]"] < 5 < 30 < plain.parts["y", "all"]

    _, (rough,), (exact,) = both(commands, model, rows)

    assert decibels(rough[:, 4:], exact[:, 4:]) > 30


def test_a_background_class_does_not_hide_a_lost_object(commands):
    """The object is a difference of inputs that rounding makes equal."""
    rows = np.repeat(100 * noise(4000, 1), 16, axis=1)
    rows[7, :2] = 0.5, 0
    weights = np.zeros((16, 2))
    weights[:2, 1] = 30, -30
    graph = "g (float[n, 16] x) => (float[n, 2] y) { logits = Gemm (x, w, bias)  y = Softmax (logits) }"

    _, (rough,), (exact,) = both(
        commands, with_weights(graph, {"w": weights, "bias": np.array([8, 0])}), rows
    )

    assert exact[7, 1] > 0.99
    assert rough[7, 1] > 0.9


def test_boxes_are_judged_by_their_size_and_not_by_how_little_they_differ(commands):
    graph = "g (float[n, 16] x) => (float[n, 4] y) { y = MatMul (x, w) }"
    rows = ROWS + 200

    result, (rough,), (exact,) = both(commands, with_weights(graph, {"w": np.abs(noise(16, 4))}), rows)

    assert result.kept_float == []
    assert decibels(rough, exact) > 50


UNLIKE_PARTS = {
    "joined": "wide = MatMul (x, big)  narrow = MatMul (x, small)  all = Concat <axis = 1> (wide, narrow)"
    "  active = Relu (all)  y = MatMul (active, undo)",
    "parted": "all = MatMul (x, pair)  wide, narrow = Split <axis = 1> (all)"
    "  one = MatMul (wide, small)  other = MatMul (narrow, big)  y = Add (one, other)",
}


@pytest.mark.parametrize("kind", UNLIKE_PARTS)
def test_parts_of_unlike_range_share_no_scale(commands, kind):
    big, small = noise(2, 16, 16) * [[[100]], [[0.5]]]
    weights = {"big": big, "small": small, "pair": np.hstack([big, small]), "undo": np.vstack([small, big])}
    model = with_weights(f"g (float[n, 16] x) => (float[n, 16] y) {{ {UNLIKE_PARTS[kind]} }}", weights)

    # No search may come to the rescue.
    result, (rough,), (exact,) = both(commands, model, ROWS, "--min-snr", "-50")

    assert decibels(rough, exact) > 30
    assert operators(commands, result.plan).count("IntegerLinear") >= 2


@pytest.mark.parametrize("last", ["Sigmoid", "Identity"])
def test_a_rare_peak_survives_several_layers(commands, last):
    graph = f"""
        g (float[1, 2, 500, 500] x) => (float[1, 2, 500, 500] y) {{
            a = Conv (x, w)  b = Relu (a)  c = Conv (b, w)  d = Relu (c)  logits = Conv (d, w, bias)
            y = {last} (logits)
        }}"""
    model = with_weights(graph, {"w": np.reshape([0.7, 0.3, 0.2, 0.8], (2, 2, 1, 1)), "bias": np.full(2, -9)})
    picture = np.random.default_rng(0).random((1, 2, 500, 500), np.float32)
    picture[0, :, 70, 90] = 10

    result, (rough,), (exact,) = both(commands, model, picture)

    np.testing.assert_allclose(rough[0, :, 70, 90], exact[0, :, 70, 90], atol=0.05)
    assert operators(commands, result.plan).count("IntegerConv") == 3


@pytest.mark.parametrize(
    "step",
    ["wider = Pad (active, pads, filling)", "wider = Concat <axis = 0> (active, row)"],
    ids=["Pad", "Concat"],
)
def test_a_constant_counts_in_a_range(commands, step):
    graph = f"""
        g (float[n, 16] x) => (float[m, 16] y) <int64[4] pads = {{0, 0, 1, 0}}, float filling = {{-30}}> {{
            hidden = MatMul (x, w)  active = Relu (hidden)  {step}  y = MatMul (wider, w)
        }}"""
    model = with_weights(graph, {"w": noise(16, 16) / 4, "row": np.full((1, 16), -30)})

    result, (rough,), (exact,) = both(commands, model, noise(200_000, 16), "--min-snr", "-50")

    assert decibels(rough[-1], exact[-1]) > 30
    assert operators(commands, result.plan).count("IntegerLinear") == 2


def test_sampling_positions_are_not_rounded(commands):
    """The positions also feed a layer, as a flow network's do."""
    graph = """
        g (float[1, 2, 4, 600] x) => (float[1, 2, 4, 600] warped, float[1, 2, 4, 600] next) {
            flow = Conv (x, tiny)
            moved = Add (flow, grid)
            positions = Transpose <perm = [0, 2, 3, 1]> (moved)
            warped = GridSample <align_corners = 1> (x, positions)
            next = Conv (moved, w)
        }"""
    grid = np.stack(np.meshgrid(np.linspace(-1, 1, 600), np.linspace(-1, 1, 4)))[None]
    model = with_weights(graph, {"tiny": noise(2, 2, 1, 1) / 1000, "grid": grid, "w": noise(2, 2, 1, 1)})

    result, (rough, _), (exact, _) = both(commands, model, noise(1, 2, 4, 600), "--min-snr", "-50")

    assert decibels(rough, exact) > 30
    assert operators(commands, result.plan).count("IntegerConv") == 2


def test_a_matrix_that_turns_centres_into_corners_stays_float(commands):
    graph = """
        g (float[256, 16] x) => (float[256, 4] corners) {
            offsets = MatMul (x, w)  gated = Tanh (offsets)  boxes = Add (gated, anchors)
            corners = MatMul (boxes, matrix)
        }"""
    matrix = np.array([[1, 0, 1, 0], [0, 1, 0, 1], [-0.5, 0, 0.5, 0], [0, -0.5, 0, 0.5]])
    model = with_weights(graph, {"w": noise(16, 4) / 4, "anchors": 200 * noise(256, 4), "matrix": matrix})

    _, (rough,), (exact,) = both(commands, model, ROWS)

    assert np.abs(rough - exact).max() < 0.1


def test_the_search_finds_a_quiet_layer_whose_noise_is_amplified(commands):
    """`first` has the best ratio of all the layers, but a float step removes most of its signal."""
    graph = """
        g (float[n, 16] x) => (float[n, 16] y) {
            first = MatMul (x, a)  centred = LayerNormalization (first, gain)
            second = MatMul (centred, b)  third = MatMul (second, c)  y = MatMul (third, b)
        }"""
    b, c = noise(2, 16, 16)
    model = with_weights(graph, {"a": np.eye(16), "gain": np.ones(16), "b": b, "c": c})

    result, (rough,), (exact,) = both(commands, model, ROWS + 200)

    assert list(result.layers)[-1] == "first"
    assert result.kept_float == ["first"]
    assert decibels(rough, exact) > 25


def test_an_embedding_table_with_an_outlier_stays_float(commands):
    table = noise(2048, 16)
    table[0, 0] = 2000
    graph = """
        g (int64[n] x) => (float[n, 16] y) {
            rows = Gather (table, x)  normal = LayerNormalization (rows, gain)  y = MatMul (normal, w)
        }"""
    model = with_weights(graph, {"table": table, "gain": np.ones(16), "w": noise(16, 16)})

    result, (rough,), (exact,) = both(commands, model, np.arange(1, 200))

    assert result.kept_float == ["rows"]
    assert decibels(rough, exact) > 30


def test_random_numbers_are_no_noise(commands):
    graph = """
        g (float[n, 16] x) => (float[n, 16] y) {
            mean = MatMul (x, w)  draw = RandomNormalLike (mean)  latent = Add (mean, draw)
            y = MatMul (latent, w)
        }"""

    result = calibrate(commands, with_weights(graph, {"w": noise(16, 16) / 4}), commands.save_samples([ROWS]))

    assert result.kept_float == []
    assert result.outputs["y"] > 30
