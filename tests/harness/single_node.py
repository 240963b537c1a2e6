"""Models of one node, built in forms that take it down each of the product's paths."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np
import onnx
from numpy.typing import DTypeLike
from onnx import helper, numpy_helper

from harness.commands import Commands
from harness.compare import Array, assert_all_close
from harness.oracle import Oracle

# folded: every input is a constant, so the compiler runs the reference kernel.
# static: the first input arrives in the run, with a fixed shape.
# dynamic: all inputs arrive in the run, and so do their sizes.
Form = Literal["folded", "static", "dynamic"]
FORMS: tuple[Form, ...] = ("folded", "static", "dynamic")


def numbers(*shape: int, dtype: DTypeLike = np.float32, low: int = -50, high: int = 50) -> Array:
    """Seeded whole numbers in [low, high), which every type holds exactly or wraps."""
    return np.asarray(np.random.default_rng([len(shape), *shape]).integers(low, high, shape)).astype(dtype)


def ints(*values: Any) -> Array:
    return np.array(values, np.int64)


@dataclass(frozen=True)
class SingleNode:
    operator: str
    inputs: Sequence[Array | None]
    attributes: dict[str, Any] = field(default_factory=dict)
    opset: int = 21
    outputs: int = 1

    def __str__(self) -> str:
        first = next((f"{array.dtype}{list(array.shape)}" for array in self.inputs if array is not None), "")
        return f"{self.operator}-{self.opset}-{first}".replace(" ", "")

    def model(self, form: Form) -> tuple[onnx.ModelProto, list[Array]]:
        """Returns the model and the inputs that it is left with."""
        names = ["" if array is None else f"in{index}" for index, array in enumerate(self.inputs)]
        given = [(name, array) for name, array in zip(names, self.inputs, strict=True) if array is not None]
        fed = {"folded": 0, "static": 1, "dynamic": len(given)}[form]
        declared = [
            helper.make_tensor_value_info(
                name,
                helper.np_dtype_to_tensor_dtype(array.dtype),
                [None] * array.ndim if form == "dynamic" else array.shape,
            )
            for name, array in given[:fed]
        ]
        results = [f"out{index}" for index in range(self.outputs)]
        graph = helper.make_graph(
            [helper.make_node(self.operator, names, results, **self.attributes)],
            "single node",
            declared,
            [helper.make_empty_tensor_value_info(name) for name in results],
            [numpy_helper.from_array(array, name) for name, array in given[fed:]],
        )
        model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", self.opset)], ir_version=10)
        return model, [array for _, array in given[:fed]]

    def run(self, commands: Commands, form: Form) -> list[Array]:
        model, inputs = self.model(form)
        return commands.run(commands.compile(model), inputs, "--threads", 3)

    def check(self, commands: Commands, expected: Sequence[Array] | None = None) -> None:
        """Requires the same outputs in every form: onnxruntime's, unless others are given."""
        if expected is None:
            model, inputs = self.model("dynamic")
            expected = Oracle(model).run(inputs)
        for form in FORMS:
            assert_all_close(self.run(commands, form), expected, name=f"the {form} form")

    def refusals(self, commands: Commands) -> list[str]:
        """Requires that every form is refused, by one command or the other. Returns the messages."""
        messages = []
        for form in FORMS:
            model, inputs = self.model(form)
            plan = commands.scratch / f"{form}.plan"
            finished = commands.onnxc(commands.save(model), "-o", plan, status=None)
            if finished.returncode != 1:
                finished = commands.onnxrun(plan, *commands.input_flags(inputs), status=1)
            messages.append(finished.stderr)
        return messages


class MicrosoftNode(SingleNode):
    def model(self, form: Form) -> tuple[onnx.ModelProto, list[Array]]:
        model, inputs = super().model(form)
        model.graph.node[0].domain = "com.microsoft"
        model.opset_import.append(helper.make_opsetid("com.microsoft", 1))
        return model, inputs
