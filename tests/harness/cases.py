"""Cases in ONNX's test layout: model.onnx, and test_data_set_N/{input,output}_K.pb."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import onnx
from onnx import numpy_helper

from harness.compare import Array


def in_numeric_order(folder: Path, pattern: str) -> list[Path]:
    """Lists files named PREFIX_N, with 10 after 9."""
    return sorted(folder.glob(pattern), key=lambda path: int(path.stem.rpartition("_")[2]))


@dataclass(frozen=True)
class DataSet:
    inputs: Sequence[Array]
    outputs: Sequence[Array]


@dataclass(frozen=True)
class Case:
    folder: Path

    @property
    def name(self) -> str:
        return self.folder.name

    @property
    def model(self) -> Path:
        return self.folder / "model.onnx"

    @property
    def tolerance(self) -> float:
        """What the optional file `tolerance` allows; see `assert_close`."""
        return float(next(iter(self._words("tolerance")), 0))

    @property
    def axis_of_parts(self) -> int | None:
        """That file's second number: each slice along this axis is held to its own largest value."""
        return next(map(int, self._words("tolerance")[1:]), None)

    @property
    def flags(self) -> list[str]:
        """For onnxc, from the optional file `flags`, where CASE stands for the folder."""
        return [word.replace("CASE", str(self.folder)) for word in self._words("flags")]

    def _words(self, name: str) -> list[str]:
        file = self.folder / name
        return file.read_text().split() if file.exists() else []

    def data_sets(self) -> Iterator[DataSet]:
        def read(folder: Path, pattern: str) -> list[Array]:
            files = in_numeric_order(folder, pattern)
            return [numpy_helper.to_array(onnx.load_tensor(file)) for file in files]

        for folder in in_numeric_order(self.folder, "test_data_set_*"):
            yield DataSet(read(folder, "input_*.pb"), read(folder, "output_*.pb"))

    def write_data_set(self, number: int, data: DataSet) -> None:
        folder = self.folder / f"test_data_set_{number}"
        folder.mkdir(parents=True)
        for role, arrays in (("input", data.inputs), ("output", data.outputs)):
            for index, array in enumerate(arrays):
                onnx.save_tensor(numpy_helper.from_array(array), folder / f"{role}_{index}.pb")


def find_cases(folder: Path) -> list[Case]:
    return [Case(model.parent) for model in sorted(folder.rglob("model.onnx"))]
