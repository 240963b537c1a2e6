"""A rewrite keeps a graph's meaning at its edges, or does not fire. Each graph here tempts one."""

import numpy as np
import pytest
from onnx import numpy_helper

from gpu.drivers import CL
from harness.compare import assert_all_close
from harness.models import noise, parse_model
from harness.oracle import Oracle

LEVELS = pytest.mark.parametrize("level", ["-O1", "-O0"])
INF, NAN = np.inf, np.nan


def floats(*values):
    return np.array(values, np.float32)


def ints(*values):
    return np.array(values, np.int64)


def ones(*shape):
    return np.ones(shape, np.float32)


def model_of(body, inputs, **constants):
    """The inputs are x and z, and only their ranks are declared. The output is y."""
    names = {"float32": "float", "float16": "float16", "int64": "int64", "int32": "int32", "uint8": "uint8"}
    declared = [
        f"{names[array.dtype.name]}[{', '.join('?' * array.ndim)}] {name}"
        for name, array in zip("xz", inputs, strict=False)
    ]
    model = parse_model(f"g ({', '.join(declared)}) => (y) {{ {body} }}")
    for name, value in constants.items():
        array = np.array(value, np.float32) if isinstance(value, float) else np.asarray(value)
        model.graph.initializer.append(numpy_helper.from_array(array, name))
    return model


def case(name, body, *inputs, **constants):
    return pytest.param(model_of(body, inputs, **constants), inputs, id=name)


def with_element(array, index, value):
    changed = array.copy()
    changed[index] = value
    return changed


def mask(*shape):
    return (noise(*shape) > -1).astype(np.float32)


SIZES = [
    *(
        case(
            f"a target of {size}",
            "t = Concat<axis = 0>(z, four) r = Reshape(x, t) y = Shape(r)",
            *(ones(3, 4), ints(size)),
            four=ints(4),
        )
        for size in (-1, 0)
    ),
    case(
        "a target from an empty tensor",
        "n = Shape(z) t = Concat<axis = 0>(n, open) r = Reshape(x, t) y = Shape(r)",
        *(ones(3, 4), ones(0)),
        open=ints(-1),
    ),
    case(
        "a target that arithmetic makes -1",
        "n = Shape(z) m = Sub(n, two) t = Concat<axis = 0>(m, two) r = Reshape(x, t) y = Shape(r)",
        *(ones(12), ones(1)),
        two=ints(2),
    ),
    case(
        "a -1 beside a size of 0",
        "n = Shape<end = 2>(x) f = Flatten<axis = 2>(x) t = Concat<axis = 0>(n, open) y = Reshape(f, t)",
        ones(2, 0, 5),
        open=ints(-1),
    ),
    case(
        "a size beside a copied 0",
        "n = Shape(z) t = Concat<axis = 0>(zero, n) y = Reshape(x, t)",
        *(ones(0, 4), ones(7)),
        zero=ints(0),
    ),
    case(
        "a range between two sizes",
        "a = Size(x) b = Size(z) r = Range(a, b, one) y = Shape(r)",
        *(ones(5), ones(2)),
        one=1,
    ),
    case(
        "a number that wraps in 32 bits",
        "t = Reshape(x, one) a = Add(t, one) n = Cast<to = 6>(a) w = Cast<to = 7>(n) y = Sub(w, a)",
        ints(2**32 + 5),
        one=ints(1),
    ),
    case(
        "padding around an empty image",
        "r = Relu(x) p = Pad(r, pads) y = MaxPool<kernel_shape = [3]>(p)",
        ones(1, 2, 0),
        pads=ints(0, 0, 2, 0, 0, 2),
    ),
]

ODD_NUMBERS = [
    *(
        case(f"a power of {power}", "y = Pow(x, p)", floats(-INF, -0.0, 0, -4, 4, INF, NAN), p=power)
        for power in (0.5, -0.5, -1.0, 3.0)
    ),
    case("adding zero to -0", "s = Add(x, zero) y = Reciprocal(s)", floats(-0.0, 2), zero=0.0),
    case(
        "a softmax with no maximum",
        "e = Exp(x) s = ReduceSum(e, last) y = Div(e, s)",
        floats([1, INF, 2], [1, 2, 3]),
        last=ints(-1),
    ),
    case(
        "a gate that is nearly Swish",
        "s = Sigmoid(x) g = Mul(x, s) h = Mul(g, c) y = Sub(h, g)",
        floats(1, 2, 3),
        c=1.0002,
    ),
    *(
        case(
            f"{value} in one of narrow groups of {kernel} taps",
            "y = Conv<group = 8>(x, w)",
            with_element(noise(2, 32, 6, 6), (1, 5, 2, 2), value),
            w=noise(32, 4, kernel, kernel),
        )
        for value, kernel in ((NAN, 3), (INF, 1))
    ),
    case(
        "an infinite weight",
        "y = Conv(x, w)",
        noise(1, 32, 18, 18),
        w=with_element(noise(32, 32, 3, 3), (3, 4, 1, 1), INF),
    ),
]

OVERFLOW = [
    case(
        "a scale that keeps a product finite",
        "a = Mul(x, c) y = MatMul(a, z)",
        *(ones(2, 3, 8) * 1e19, ones(2, 8, 2) * 1e19),
        c=0.125,
    ),
    *(
        case(
            f"a mild scale that keeps {what} finite",
            f"a = Mul(x, c) s = MatMul(a, z) {tail}",
            *(ones(2, 3, 8) * 1e19, ones(2, 8, 8) * 1e19),
            c=0.125,
            v=noise(2, 8, 4),
        )
        for what, tail in (("a softmax", "y = Softmax(s)"), ("attention", "p = Softmax(s) y = MatMul(p, v)"))
    ),
    case(
        "a scale that keeps scores finite",
        "a = Mul(x, c) b = Mul(z, c) s = MatMul(a, b) y = Softmax(s)",
        *(noise(2, 3, 8) * 1e20, noise(2, 8, 4) * 1e20),
        c=1e-20,
    ),
    case(
        "a scale that keeps a product from vanishing",
        "a = Mul(x, c) b = Mul(z, d) y = MatMul(a, b)",
        *(noise(3, 8) * 1e-23, noise(8, 2) * 1e-23),
        c=1e23,
        d=1e23,
    ),
    *(
        case(
            f"a scale of {factor} that weights cannot take",
            "p = MatMul(x, w) q = Mul(p, c) y = Mul(q, x)"
            if factor < 1
            else "p = MatMul(x, w) y = Mul(p, c)",
            noise(8, 8) / factor,
            w=noise(8, 8) * factor,
            c=factor,
        )
        for factor in (1e25, 1e-25)
    ),
    case(
        "rounding by a huge sum",
        "p = MatMul(x, w) s = Add(p, c) y = Sub(s, c)",
        noise(4, 64),
        w=noise(64, 8),
        c=12582912.0,
    ),
]

COUNTS = [
    *(
        case(f"{name} of 41 ones", f"{body} y = Cast<to = 7>(m)", ones(2, 41, 41), k=ints(axis), n=41.0)
        for axis in (1, 2)
        for name, body in (
            ("a mean", "m = ReduceMean(x, k)"),
            ("a quotient", "s = ReduceSum(x, k) m = Div(s, n)"),
        )
    ),
    case("a mean over separate axes", "m = ReduceMean(x, k) y = Floor(m)", ones(41, 2, 47), k=ints(0, 2)),
    case("an average of 41 ones", "m = AveragePool<kernel_shape = [41]>(x) y = Floor(m)", ones(1, 8, 50)),
    case(
        "a sum times a reciprocal",
        "s = ReduceSum(x, k) m = Mul(s, c) y = Floor(m)",
        ones(2, 41),
        k=ints(1),
        c=1 / 41,
    ),
    case(
        "a product over 41", "s = MatMul(x, z) m = Div(s, n) y = Floor(m)", ones(2, 41), ones(41, 3), n=41.0
    ),
    case(
        "a layer over 41", "s = MatMul(x, w) m = Div(s, n) y = Floor(m)", ones(2, 41), w=ones(41, 3), n=41.0
    ),
    case("a Gemm's alpha", "m = Gemm<alpha = 0.1>(x, w) y = Equal(m, n)", ones(2, 70), w=ones(70, 3), n=7.0),
    case(
        "neighbours that are counted",
        "c = Conv<pads = [1, 1, 1, 1]>(x, w) y = Cast<to = 6>(c)",
        mask(1, 32, 20, 20),
        w=mask(32, 32, 3, 3),
    ),
    case("a row of one value", "y = LayerNormalization<epsilon = 1e-12>(x, s)", ones(2, 41), s=ones(41)),
    *(
        case(
            f"a {kind} past {dtype.__name__}",
            f"y = Reduce{kind}(x)",
            np.array([np.iinfo(dtype).max, 9], dtype),
        )
        for kind in ("Sum", "Prod", "L1", "SumSquare")
        for dtype in (np.int32, np.int64)
    ),
]


def fix_sizes(model, inputs):
    """Most rewrites fire only where they know the sizes."""
    for declared, array in zip(model.graph.input, inputs, strict=True):
        for dim, size in zip(declared.type.tensor_type.shape.dim, array.shape, strict=True):
            dim.dim_value = size


@LEVELS
@pytest.mark.parametrize(("model", "inputs"), SIZES)
def test_sizes_that_arrive_in_the_run(commands, level, model, inputs):
    commands.check_model(model, inputs, [level])


@LEVELS
@pytest.mark.parametrize(("model", "inputs"), ODD_NUMBERS + OVERFLOW + COUNTS)
def test_numbers_at_the_edges(commands, level, model, inputs):
    fix_sizes(model, inputs)
    commands.check_model(model, inputs, [level])


@LEVELS
def test_layers_that_share_bytes_keep_their_own_scales(commands, level):
    inputs = [noise(3, 4)]
    body = """
        a = DequantizeLinear<axis = 0>(w, up) b = DequantizeLinear<axis = 0>(w, down)
        q = QuantizeLinear(x, step, middle) r = DequantizeLinear(q, step, middle)
        p = Gemm<transB = 1>(r, a) s = Gemm<transB = 1>(r, b) y = Sub(p, s)
    """
    weights = np.arange(8, dtype=np.int8).reshape(2, 4)
    model = model_of(
        body, inputs, w=weights, up=floats(1, 2), down=floats(2, 1), step=0.05, middle=np.uint8(128)
    )
    fix_sizes(model, inputs)
    commands.check_model(model, inputs, [level])


@LEVELS
def test_a_target_that_does_not_fit_is_refused(commands, level):
    inputs = [ones(12), ints(5)]
    model = model_of("t = Concat<axis = 0>(z, four) y = Reshape(x, t)", inputs, four=ints(4))
    model.graph.input[1].type.tensor_type.shape.dim[0].dim_value = 1
    plan = commands.compile(model, level)
    assert "cannot reshape" in commands.onnxrun(plan, *commands.input_flags(inputs), status=1).stderr


def test_a_layer_after_an_open_size_keeps_its_fusions(commands):
    inputs = [noise(2, 5, 12)]
    body = """
        n = Shape<end = 2>(x) f = Flatten<axis = 2>(x) t = Concat<axis = 0>(n, open) r = Reshape(f, t)
        p = MatMul(r, w) s = Add(p, x) y = Relu(s)
    """
    model = model_of(body, inputs, open=ints(-1), w=noise(12, 12))
    model.graph.input[0].type.tensor_type.shape.dim[2].dim_value = 12
    assert [step["op"] for step in commands.info(commands.check_model(model, inputs))["steps"]] == ["Linear"]


@LEVELS
@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("s = Add(x, x) y = Sub(s, x)", lambda x: x + x - x),
        ("s = Add(x, x) y = Cast<to = 1>(s)", lambda x: (x + x).astype(np.float32)),
        ("s = Mul(x, x) y = Sqrt(s)", lambda x: np.sqrt(x * x)),
        ("s = Add(x, x) d = Sub(s, s) y = IsNaN(d)", lambda x: np.isnan((x + x) - (x + x))),
        ("s = Add(x, one) y = Equal(s, x)", lambda x: x + np.float16(1) == x),
        ("s = MatMul(x, w) h = Div(s, four) y = IsInf(h)", lambda x: np.isinf(x + x)),
    ],
)
def test_a_models_own_halves_overflow_and_round(commands, level, body, expected):
    """onnxruntime computes these in f32, so NumPy gives the expected values."""
    x = np.float16([[1, 40000, -50000, 3]])
    model = model_of(body, [x], one=np.float16(1), four=np.float16(4), w=2 * np.eye(4, dtype=np.float16))
    with np.errstate(all="ignore"):
        assert_all_close(commands.run(commands.compile(model, level), [x]), [expected(x)])


@LEVELS
@pytest.mark.parametrize("op", ["MaxPool", "AveragePool", "LpPool"])
@pytest.mark.parametrize("is_static", [False, True])
def test_pooling_that_leaves_nothing_is_refused(commands, level, op, is_static):
    inputs = [ones(1, 2, 2)]
    model = model_of(f"y = {op}<kernel_shape = [3]>(x)", inputs)
    if is_static:
        fix_sizes(model, inputs)
        message = commands.refusal(model, level)
    else:
        message = commands.onnxrun(
            commands.compile(model, level), *commands.input_flags(inputs), status=1
        ).stderr
    assert "a window of 3 does not fit an input of 2" in message


@pytest.mark.usefixtures("private_gpu_caches")
@pytest.mark.parametrize("target", [[], CL], ids=["cpu", "cl"])
@pytest.mark.parametrize("form", ["fast", "with indices"])
def test_a_maximum_keeps_nan_wherever_it_lies(commands, target, form):
    """As in PyTorch. onnxruntime's answer depends on the place."""
    x = noise(1, 8, 9)
    x[0, np.arange(8), np.arange(8)] = NAN
    model = model_of(f"y{', i' * (form != 'fast')} = MaxPool<kernel_shape = [3]>(x)", [x])
    expected = np.lib.stride_tricks.sliding_window_view(x, 3, axis=2).max(-1)
    assert_all_close(commands.run(commands.compile(model), [x], *target), [expected])


@pytest.mark.parametrize("kernel", [(3, 3), (5, 5), (1, 3), (1, 5)])
def test_winograd_keeps_a_huge_pixel_and_zeros_to_their_windows(commands, kernel):
    x = noise(3, 112, 22, 23)
    x[0, 7, 9::7, 5::9] = 1e9
    x[1, :, 5:14, 6:15] = 0
    x[2, :, :, 11:] *= 1e-6
    pads = [kernel[0] // 2, kernel[1] // 2] * 2
    weights = noise(112, 112, *kernel)
    model = model_of(f"y = Conv<pads = {pads}>(x, w)", [x], w=weights)
    # What each window could add up to, which is the measure of its rounding.
    (reach,) = Oracle(model_of(f"y = Conv<pads = {pads}>(x, w)", [x], w=np.ones_like(weights))).run(
        [np.abs(x)]
    )
    (expected,) = Oracle(model).run([x])
    for level, uses_winograd in (("-O1", True), ("-O0", False)):
        plan = commands.compile(model, level)
        assert np.all(np.abs(commands.run(plan, [x])[0] - expected) <= 1e-5 * reach)
        profile = commands.onnxrun(plan, *commands.input_flags([x]), "--profile", "--runs", 1).stdout
        assert ("winograd" in profile) == uses_winograd
