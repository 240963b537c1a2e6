"""The graphs of build_case.cc give what onnxruntime gives for the same graphs in ONNX."""

import re

import numpy as np
import onnx
import onnx.parser
import pytest

from harness.commands import BUILD, call
from harness.compare import assert_all_close
from harness.oracle import Oracle

LEVELS = pytest.mark.parametrize("flags", [[], ["-O0"]], ids=["optimized", "O0"])
LAYOUTS = pytest.mark.parametrize("layout", ["nchw", "nhwc"])


def floats(**shapes):
    random = np.random.default_rng(1)
    return {name: random.normal(size=shape).astype(np.float32) for name, shape in shapes.items()}


def unsigned_bytes(**shapes):
    random = np.random.default_rng(1)
    return {name: random.integers(0, 256, shape, np.uint8) for name, shape in shapes.items()}


def expected_of(nodes, arrays, **constants):
    """`nodes` are in ONNX's text form. The outputs are those called y0, y1 and so on."""
    header = '<ir_version: 10, opset_import: ["": 21, "com.microsoft": 1]>'
    model = onnx.parser.parse_model(f"{header} g () => () {{ {nodes} }}")
    for name, array in (arrays | constants).items():
        model.graph.initializer.append(onnx.numpy_helper.from_array(np.asarray(array), name))
    outputs = [name for node in model.graph.node for name in node.output if re.fullmatch(r"y\d+", name)]
    model.graph.output.extend(onnx.ValueInfoProto(name=f"y{index}") for index in range(len(outputs)))
    return Oracle(model).run([])


def build_and_run(commands, case, arrays, flags=(), layout="nchw"):
    """Takes and gives channels-first images, whatever the graph's layout."""
    there, back = ((0, 2, 3, 1), (0, 3, 1, 2)) if layout == "nhwc" else (None, None)
    inputs = {name: array for name, array in arrays.items() if name.startswith("x")}
    if there:
        inputs = {name: array.transpose(there) for name, array in inputs.items()}
    for name, array in (arrays | inputs).items():
        header = [onnx.helper.np_dtype_to_tensor_dtype(array.dtype), array.ndim, *array.shape]
        (commands.scratch / name).write_bytes(" ".join(map(str, header)).encode() + b"\n" + array.tobytes())
    call(BUILD / "tests/api/build-case", f"{case}:{layout}", commands.scratch, *flags)
    outputs = commands.run(commands.scratch / "model.plan", list(inputs.values()))
    return [output.transpose(back) if back else output for output in outputs]


def steps_of(commands):
    return commands.info(commands.scratch / "model.plan")["steps"]


@LEVELS
@LAYOUTS
def test_convolutions(commands, flags, layout):
    arrays = floats(
        x=(2, 4, 9, 10), w=(6, 2, 3, 3), b=6, d=(4, 1, 3, 3), m=(8, 1, 2, 2), b8=8, t=(6, 4, 3, 2)
    )
    nodes = """
        y0 = Conv<pads = [1, 0, 2, 3], strides = [2, 1], dilations = [1, 2], group = 2>(x, w, b)
        sum = Conv<group = 2>(x, w)
        y1 = Clip(sum, zero, six)
        y2 = Conv<auto_pad = "SAME_UPPER", strides = [2, 2], group = 4>(x, d)
        y3 = Conv<group = 4>(x, m, b8)
        inputs_first = Transpose<perm = [1, 0, 2, 3]>(t)
        y4 = ConvTranspose<pads = [1, 0, 0, 1], strides = [2, 2], output_padding = [1, 0]>(x, inputs_first, b)
    """
    expected = expected_of(nodes, arrays, zero=np.float32(0), six=np.float32(6))
    assert_all_close(build_and_run(commands, "convolutions", arrays, flags, layout), expected)


@LAYOUTS
def test_pooling_batch_norm_and_resizing(commands, layout):
    arrays = floats(x=(2, 4, 9, 10), s=4, b=4)
    nodes = """
        y0 = MaxPool<kernel_shape = [3, 2], pads = [1, 0, 1, 1], strides = [2, 2], ceil_mode = 1>(x)
        y1 = AveragePool<kernel_shape = [3, 3], auto_pad = "SAME_UPPER">(x)
        y2 = AveragePool<kernel_shape = [3, 3], pads = [1, 1, 1, 1], count_include_pad = 1>(x)
        y3 = LpPool<kernel_shape = [2, 2]>(x)
        y4 = MaxPool<kernel_shape = [2, 2], dilations = [2, 3]>(x)
        y5 = GlobalAveragePool(x)
        y6 = GlobalMaxPool(x)
        variance = Exp(b)
        y7 = BatchNormalization<epsilon = 0.5>(x, s, b, b, variance)
        y8 = Resize<nearest_mode = "round_prefer_ceil">(x, , , twice)
        y9 = Resize<mode = "linear">(x, , , mixed)
        y10 = Resize<mode = "cubic", coordinate_transformation_mode = "align_corners">(x, , , larger)
    """
    sizes = {"twice": [2, 4, 18, 20], "mixed": [2, 4, 5, 13], "larger": [2, 4, 12, 13]}
    assert_all_close(
        build_and_run(commands, "images", arrays, layout=layout), expected_of(nodes, arrays, **sizes)
    )


@LEVELS
@pytest.mark.parametrize(
    ("method", "channels", "kernel"),
    [
        ("any", 64, "winograd"),
        ("direct", 64, "indirect"),
        ("gemm", 64, "indirect"),
        ("gemm", 3, "staged"),
        ("direct", 3, "direct"),
        ("winograd", 3, "winograd"),
    ],
)
def test_a_forced_method_is_the_one_that_runs(commands, flags, method, channels, kernel):
    arrays = floats(x=(1, channels, 20, 21), w=(32, channels, 3, 3), b=32)
    nodes = """
        sum = Conv<pads = [1, 1, 1, 1]>(x, w, b)
        variance = Exp(b)
        normal = BatchNormalization<epsilon = 0.5>(sum, b, b, b, variance)
        y0 = Relu(normal)
    """
    assert_all_close(build_and_run(commands, method, arrays, flags), expected_of(nodes, arrays))
    log = commands.onnxrun(commands.scratch / "model.plan", "-v").stderr
    is_plain = method == "any" and flags  # Unoptimized, nothing is left to Winograd's method.
    assert re.findall(r"Conv.*? \[(\w+)", log) == ["indirect" if is_plain else kernel], log


def test_every_function(commands):
    arrays = {"x": np.append(4 * floats(x=60)["x"], np.float32([0.5, 1.5, -2.5, 7]))}
    calls = """Identity(x); Relu(x); Clip(x, zero, six); Clip(x, alpha, beta); LeakyRelu<alpha = 0.25>(x);
        HardSigmoid<alpha = 0.25, beta = 0.75>(x); HardSwish(x); Sigmoid(x); Mul(x, y7); Tanh(x); Gelu(x);
        Gelu<approximate = "tanh">(x); Elu<alpha = 0.25>(x); Softplus(x); Add(scaled, beta); Abs(x); Neg(x);
        Sign(x); Floor(x); Ceil(x); Round(x); Reciprocal(x); Sqrt(y15); Exp(x); Log(y15); Erf(x); Sin(x);
        Cos(x); LessOrEqual(x, zero)"""
    nodes = "scaled = Mul(x, alpha) " + " ".join(f"y{n} = {text}" for n, text in enumerate(calls.split(";")))
    numbers = {"zero": 0, "six": 6, "alpha": 0.25, "beta": 0.75}
    expected = expected_of(nodes, arrays, **{name: np.float32(number) for name, number in numbers.items()})
    assert_all_close(build_and_run(commands, "functions", arrays), expected)


def test_every_operation(commands):
    arrays = {
        "x": np.float32([[-3, -2, -1], [1, 2, 3], [2, -2, 4], [-4, 0.5, 3]]),
        "y": np.float32([2, -2, 3]),
    }
    names = "Add Sub Mul Div Pow Min Max PRelu Equal Less LessOrEqual Greater GreaterOrEqual"
    nodes = " ".join(f"y{number} = {name}(x, y)" for number, name in enumerate(names.split()))
    nodes += " high = Greater(x, low) y13 = And(y9, high) y14 = Or(y9, high) y15 = Xor(y9, high)"
    assert_all_close(
        build_and_run(commands, "operations", arrays), expected_of(nodes, arrays, low=np.float32(-2))
    )


@LEVELS
def test_softmax_products_movement_and_reductions(commands, flags):
    arrays = floats(x=(2, 3, 5), w=(5, 5), b=5)
    nodes = """
        y0 = Softmax(x)
        sharp = Mul(x, beta)
        y1 = Softmax<axis = 1>(sharp)
        negated = Neg(x)
        y2 = LogSoftmax(negated)
        product = Einsum<equation = "abi,oi->abo">(x, w)
        y3 = Add(product, b)
        y4 = MatMul(x, w)
        y5 = LayerNormalization<epsilon = 0.5>(x, b, b)
        y6 = Flatten(x)
        y7 = Transpose<perm = [2, 0, 1]>(x)
        y8 = Concat<axis = 1>(x, x)
        y9 = Slice(x, start, end, axis, step)
        y10 = Pad(x, pads, filling)
        y11 = ReduceSum<keepdims = 0>(x)
        y12 = ReduceMean(x, ends)
        y13 = ReduceMax(x, ends)
        y14 = ReduceMin(x, ends)
        y15 = ReduceProd(x, ends)
    """
    lists = {"start": [-1], "end": [0], "axis": [2], "step": [-2], "pads": [0, 1, 0, 0, 0, 2], "ends": [0, 2]}
    expected = expected_of(nodes, arrays, beta=np.float32(2.5), filling=np.float32(1.5), **lists)
    assert_all_close(build_and_run(commands, "axes", arrays, flags), expected)


def test_operators_by_their_onnx_names(commands):
    arrays = floats(x=(4, 2, 3), w=(1, 8, 3), r=(1, 8, 2))
    nodes = """
        y0, y1, y2 = LSTM<hidden_size = 2, clip = 3.0, activations = ["Sigmoid", "Relu", "Tanh"]>(x, w, r)
        y3, y4 = TopK<largest = 0>(x, k)
        y5 = Einsum<equation = "abc,abd->cd">(x, x)
        y6 = Selu<gamma = 0.5>(x)
        y7 = Unsqueeze(x, axes)
        y8 = com.microsoft.QuickGelu(x)
    """
    assert_all_close(
        build_and_run(commands, "by_name", arrays), expected_of(nodes, arrays, k=[2], axes=[0, 2])
    )


def formats(**pairs):
    """Scales are powers of two: onnxruntime's float arithmetic is then exact, and bytes must be equal."""
    scales = {f"{name}_scale": np.float32(scale) for name, (scale, _) in pairs.items()}
    return scales | {f"{name}_zero": np.uint8(zero) for name, (_, zero) in pairs.items()}


def with_formats(nodes):
    """Spells @NAME out as a scale and a zero point."""
    return re.sub(r"@(\w+)", r"\1_scale, \1_zero", nodes)


@LEVELS
def test_quantized_layers_are_exact_integer_steps(commands, flags):
    arrays = unsigned_bytes(x=(2, 4, 9, 10), w=(6, 2, 3, 3), c=(6, 4, 1, 1), d=(4, 1, 3, 3), l=(6, 360))
    arrays["c"] = arrays["c"].view(np.int8)
    arrays |= {"b": np.int32([-9000, 0, 7, 3000, 50000, -1]), "f": np.float32([0.5, -2, 0, 3.25])}
    nodes = """
        y0 = QLinearConv<pads = [1, 0, 2, 3], strides = [2, 1], dilations = [1, 2], group = 2>(
            x, @x, w, @w, @y, b)
        y1 = QLinearConv<group = 2>(x, @x, w, @w, @x)
        unclamped = QLinearConv(x, @x, c, @c, @y, b)
        y2 = Clip(unclamped, y_zero, six)
        y3 = QLinearConv<auto_pad = "SAME_UPPER", strides = [2, 2], group = 4>(x, @x, d, @w, @x, f_sums)
        whole = Reshape(l, as_kernel)
        pixel = QLinearConv(x, @x, whole, @w, @l, b)
        y4 = Flatten(pixel)
    """
    constants = formats(x=(1 / 8, 120), w=(1 / 512, 131), y=(1 / 4, 100), l=(1, 128)) | {
        "c_scale": 1 / np.float32([256, 512, 1024, 256, 512, 128]),
        "c_zero": np.zeros(6, np.int8),
        "six": np.uint8(124),
        "f_sums": np.int32(arrays["f"] * 8 * 512),
        "as_kernel": [6, 4, 9, 10],
    }
    # On some processors onnxruntime's sums of u8 times i8 saturate, and those of u8 times u8 never do.
    unsigned = {"c": arrays["c"].view(np.uint8) ^ 128, "c_zero": np.full(6, 128, np.uint8)}
    expected = expected_of(with_formats(nodes), arrays, **constants | unsigned)
    assert_all_close(build_and_run(commands, "byte_layers", arrays, flags), expected)
    assert {step["type"] for step in steps_of(commands)} == {"u8"}


@LEVELS
def test_quantized_elements_pooling_and_movement(commands, flags):
    arrays = unsigned_bytes(x=(1, 3, 6, 7), x2=(1, 3, 6, 7))
    calls = {
        0: ("Add(y8, b)", "y"),
        1: ("Sub(y8, b)", "x"),
        2: ("Mul(y8, b)", "product"),
        3: ("Floor(y8)", "x"),
        4: ("MaxPool<kernel_shape = [2, 2]>(y8)", "x"),
        5: ("AveragePool<kernel_shape = [2, 2]>(y8)", "x"),
        6: ("Concat<axis = 1>(y8, b)", "x"),
        7: ("Pad(y8, pads)", "x"),
        9: ("Sigmoid(y8)", "unit"),
    }
    nodes = "y8 = DequantizeLinear(x, @x) b = DequantizeLinear(x2, @x2)"
    nodes += "".join(f" r{n} = {text} y{n} = QuantizeLinear(r{n}, @{to})" for n, (text, to) in calls.items())
    constants = formats(x=(1 / 8, 120), x2=(1 / 4, 140), y=(1 / 4, 100), product=(4, 128), unit=(1 / 256, 0))
    expected = expected_of(with_formats(nodes), arrays, pads=[0, 0, 1, 0, 0, 0, 0, 1], **constants)
    assert_all_close(build_and_run(commands, "byte_elements", arrays, flags), expected)
    assert [step["type"] for step in steps_of(commands)].count("f32") == 1


@LEVELS
def test_a_quantized_softmax_takes_beta_and_gives_256ths(commands, flags):
    arrays = unsigned_bytes(x=(20, 7))
    nodes = "a = DequantizeLinear(x, @x) b = Mul(a, beta) c = Softmax(b) y0 = QuantizeLinear(c, @y)"
    constants = formats(x=(1 / 8, 120), y=(1 / 256, 0))
    expected = expected_of(with_formats(nodes), arrays, beta=np.float32(0.375), **constants)
    assert_all_close(build_and_run(commands, "byte_softmax", arrays, flags), expected)
    assert {step["type"] for step in steps_of(commands)} == {"u8"}
