"""Seeded ONNX models that are rich in what mutators act on, with inputs that are awkward for them."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

from harness.compare import Array

Item = TypeVar("Item")
CHANNELS = 16


@dataclass(frozen=True)
class Image:
    """A value of the shape [batch, channels, rows, columns], of which only the channels are fixed."""

    name: str
    channels: int


class RandomModel:
    """Its inputs are two images, and one size that Reshapes take as they find it.

    Every function in it is continuous, and its values stay near 1, so rounding cannot grow into a difference.
    Pooling is left to averages: ONNX does not say what a maximum makes of NaN.
    """

    def __init__(self, seed: int, growths: Sequence["Growth"] | None = None) -> None:
        self.random = np.random.default_rng(seed)
        self.graph = helper.make_graph([], f"random {seed}", [], [])
        for name in "xz":
            shape: list[str | int] = [f"{name}_batch", CHANNELS, f"{name}_rows", f"{name}_columns"]
            self.graph.input.append(helper.make_tensor_value_info(name, TensorProto.FLOAT, shape))
        self.graph.input.append(helper.make_tensor_value_info("size", TensorProto.INT64, [1]))
        self.images = [Image("z", CHANNELS), Image("x", CHANNELS)]
        for _ in range(self.random.integers(2, 8)):
            x = self.images[-1] if self.random.random() < 0.8 else self.pick(self.images)
            self.images.append(self.pick(growths or LAYERS + ARITHMETIC + SHAPES)(self, x))
        self.output(self.images[-1].name)

    def model(self) -> onnx.ModelProto:
        return helper.make_model(self.graph, ir_version=10, opset_imports=[helper.make_opsetid("", 21)])

    def pick(self, items: Sequence[Item]) -> Item:
        return items[int(self.random.integers(len(items)))]

    def node(self, op: str, *inputs: Any, **attributes: Any) -> str:
        """Inputs that are not names become constants."""
        result = f"{op}_{len(self.graph.node)}"
        names = [value if isinstance(value, str) else self._constant(value) for value in inputs]
        self.graph.node.append(helper.make_node(op, names, [result], **attributes))
        return result

    def output(self, name: str) -> None:
        self.graph.output.append(helper.make_empty_tensor_value_info(self.node("Identity", name)))

    def weights(self, *shape: int) -> Array:
        return np.asarray(self.random.standard_normal(shape) / np.sqrt(np.prod(shape[1:])), np.float32)

    def factors(self, *shape: int) -> Array:
        """Of either sign, and not near zero."""
        return np.asarray(
            self.random.uniform(0.5, 1.5, shape) * self.random.choice([-1, 1], shape), np.float32
        )

    def size_of(self, x: str, axis: int) -> str:
        return self.node("Shape", x, start=axis, end=axis + 1)

    def reshape(self, x: str, *sizes: str | int) -> str:
        parts = [size if isinstance(size, str) else [size] for size in sizes]
        return self.node("Reshape", x, self.node("Concat", *parts, axis=0))

    def _constant(self, value: Any) -> str:
        array = np.array(value, np.float32) if isinstance(value, float) else np.asarray(value)
        name = f"constant_{len(self.graph.initializer)}"
        self.graph.initializer.append(numpy_helper.from_array(array, name))
        return name


Growth = Callable[[RandomModel, Image], Image]


def convolution(m: RandomModel, x: Image) -> Image:
    groups, kernel = m.pick([1, 1, 2, 4, x.channels]), m.pick([1, 3, 3, 5])
    channels = x.channels if groups > 4 else m.pick([8, 16, 32])
    weights = m.weights(channels, x.channels // groups, kernel, kernel)
    margin = kernel // 2
    if m.pick([False, False, True]):
        y = m.node("Conv", m.node("Pad", x.name, [0, 0, margin, margin] * 2), weights, group=groups)
    else:
        y = m.node("Conv", x.name, weights, m.factors(channels), group=groups, pads=[margin] * 4)
    if m.pick([False, True]):
        parameters = [m.factors(channels) for _ in range(3)]
        y = m.node("BatchNormalization", y, *parameters, np.abs(m.factors(channels)))
    if channels == x.channels and m.pick([False, True]):
        y = m.node("Add", y, x.name)
    return Image(m.node(m.pick(["Relu", "Identity", "HardSwish"]), y), channels)


def average(m: RandomModel, x: Image) -> Image:
    y = m.node("Pad", x.name, [0, 0, 0, 1] * 2)
    return Image(m.node("AveragePool", y, kernel_shape=[1, 3]), x.channels)


def gate(m: RandomModel, x: Image) -> Image:
    means = m.node("Conv", m.node("GlobalAveragePool", x.name), m.weights(x.channels, x.channels, 1, 1))
    return Image(m.node("Mul", x.name, m.node("Sigmoid", means)), x.channels)


def dense(m: RandomModel, x: Image) -> Image:
    """As exporters write it: the pixels are flattened for Gemm, and then restored."""
    last = m.node("Transpose", x.name, perm=[0, 2, 3, 1])
    rows = m.node("Reshape", last, [-1, x.channels])
    y = m.node("Gemm", rows, m.weights(16, x.channels), m.factors(16), transB=1, alpha=m.pick([1.0, 0.3]))
    y = m.reshape(y, *(m.size_of(last, axis) for axis in range(3)), 16)
    return Image(m.node("Transpose", y, perm=[0, 3, 1, 2]), 16)


def product(m: RandomModel, x: Image) -> Image:
    bounded = m.node("Tanh", x.name)
    scores = m.node("MatMul", m.node("Mul", bounded, 0.25), m.node("Transpose", bounded, perm=[0, 1, 3, 2]))
    shares = m.node("Softmax", scores) if m.pick([False, True]) else m.node("Div", scores, 3.0)
    return Image(m.node("MatMul", shares, x.name), x.channels)


def with_constant(m: RandomModel, x: Image) -> Image:
    constant: Any = m.pick([m.factors(x.channels, 1, 1), m.factors(1), 1.0, 0.0])
    ops = ["Add", "Sub", "Mul", "Min", "Max", "PRelu"] + (["Div"] if np.all(constant) else [])
    return Image(m.node(m.pick(ops), x.name, constant), x.channels)


def with_partner(m: RandomModel, x: Image) -> Image:
    partner = m.pick([image for image in m.images if image.channels == x.channels]).name
    if m.pick([False, True]):
        partner = m.node("Expand", partner, m.node("Shape", x.name))
    return Image(m.node(m.pick(["Add", "Sub", "Max"]), x.name, partner), x.channels)


def spelled_activation(m: RandomModel, x: Image) -> Image:
    spellings: list[Callable[[], str]] = [
        lambda: m.node("Sigmoid", x.name),
        lambda: m.node("Div", m.node("Clip", m.node("Add", x.name, 3.0), 0.0, 6.0), 6.0),
        lambda: m.node("Mul", m.node("Add", m.node("Erf", m.node("Div", x.name, 2**0.5)), 1.0), 0.5),
    ]
    return Image(m.node("Mul", x.name, m.pick(spellings)()), x.channels)


def spelled_norm(m: RandomModel, x: Image) -> Image:
    def mean(value: str) -> str:
        if m.pick([False, True]):
            return m.node("ReduceMean", value, [1])
        return m.node("Mul", m.node("ReduceSum", value, [1]), 1 / x.channels)

    centred = m.node("Sub", x.name, mean(x.name)) if m.pick([False, True]) else x.name
    variance = m.node("Add", mean(m.node("Pow", centred, 2.0)), 0.25)
    y = m.node("Mul", centred, m.node("Pow", variance, -0.5))
    return Image(m.node("Mul", y, m.factors(x.channels, 1, 1)), x.channels)


def spelled_softmax(m: RandomModel, x: Image) -> Image:
    powers = m.node("Exp", x.name)
    return Image(m.node("Div", powers, m.node("ReduceSum", powers, [1])), x.channels)


def shuffle(m: RandomModel, x: Image) -> Image:
    batch, rows, columns = (m.size_of(x.name, axis) for axis in (0, 2, 3))
    halves = m.reshape(x.name, batch, 2, x.channels // 2, rows, columns)
    swapped = m.node("Transpose", halves, perm=[0, 2, 1, 3, 4])
    return Image(m.reshape(swapped, batch, x.channels, rows, columns), x.channels)


def join(m: RandomModel, x: Image) -> Image:
    half = m.node("Slice", x.name, [0], [x.channels // 2], [1])
    return Image(m.node("Concat", m.node("Relu", half), half, axis=1), x.channels)


def measured_reshape(m: RandomModel, x: Image) -> Image:
    """Adds the shape that a Reshape gives, and its elements, to the outputs."""
    rows, other_rows = m.size_of(x.name, 2), m.size_of("z", 2)
    targets: list[list[str | int]] = [
        ["size", x.channels, rows, m.size_of(x.name, 3)],
        ["size", -1],
        [-1, "size", 2],
        [m.size_of("z", 0), -1],
        [-1, other_rows],
        [m.size_of(x.name, 0), rows, -1],
        [m.node("Sub", rows, [1]), -1],
    ]
    y = m.reshape(x.name, *m.pick(targets))
    m.output(m.node("Shape", y))
    m.output(m.node("Relu", y))
    return x


def measured_range(m: RandomModel, x: Image) -> Image:
    """Adds the length of a Range, which may end before it starts, to the outputs."""
    limit = m.pick(["size", m.node("Sub", m.size_of(x.name, 2), [m.pick([0, 3])])])
    start = m.pick([0, 2, m.node("Squeeze", m.size_of("z", 3))])
    m.output(m.node("Shape", m.node("Range", start, m.node("Squeeze", limit), 1)))
    return x


LAYERS: list[Growth] = [convolution, convolution, convolution, convolution, average, gate, dense, product]
ARITHMETIC: list[Growth] = [
    *(with_constant, with_constant, with_partner, with_partner),
    *(spelled_activation, spelled_norm, spelled_softmax, shuffle, join),
]
SHAPES: list[Growth] = [measured_reshape, measured_reshape, measured_range]


def ordinary_inputs(seed: int, x_shape: Sequence[int] = (2, 9, 8), size: int = 2) -> list[Array]:
    random = np.random.default_rng(seed)
    shape = (x_shape[0], CHANNELS, *x_shape[1:])
    return [*(random.standard_normal(shape).astype(np.float32) for _ in "xz"), np.array([size])]


def awkward_inputs(seed: int) -> Iterator[tuple[str, list[Array]]]:
    """Each with what makes it awkward. A model need not accept them all."""
    for oddity in (np.nan, np.inf, -np.inf):
        x, z, size = ordinary_inputs(seed)
        x[0, seed % CHANNELS, seed % 9, 3] = oddity
        yield f"a {oddity}", [x, z, size]
    for given in (-1, 0):
        yield f"a size of {given}", ordinary_inputs(seed, size=given)
    yield "no images", ordinary_inputs(seed, (0, 4, 4), size=0)
    yield "no rows", ordinary_inputs(seed, (2, 0, 4))
    yield "one pixel", ordinary_inputs(seed, (2, 1, 1))
    x, z, size = ordinary_inputs(seed)
    yield "a z that is broadcast", [x, z[:1, :, :1], size]
    yield "an x that is broadcast", [x[:1, :, :, :1], z, size]
    yield "an empty z", [x[:, :, :1], z[:, :, :0], size]
