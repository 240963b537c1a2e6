"""--dump and --compare-target reach the values that live only on the device."""

import json

from commands.calibration import with_weights
from commands.dumps import dump, every_tensor
from harness.compare import assert_close
from harness.models import noise

MODEL = with_weights(
    """g (float[1, 4, 6, 5] x) => (float[1, 4, 6, 5] y) {
        a = Conv (x, w)  first = Relu (a)  wave = Sin (first)  y = Conv (wave, w)
    }""",
    {"w": noise(4, 4, 1, 1)},
)
X = noise(1, 4, 6, 5)


def test_dump(commands):
    found = dump(commands, commands.compile(MODEL), [X], "--target", "cl", "--no-fallback")
    expected = every_tensor(MODEL, [X])
    assert list(found) == ["x", "first", "wave", "y"]
    for name, array in found.items():
        assert_close(array, expected[name], name=name)


def test_compare_target(commands, tmp_path):
    flags = ("--compare-target", "cl", "--dump-kernels", tmp_path / "kernels", "--json")
    report = json.loads(commands.onnxrun(commands.compile(MODEL), *flags).stdout)
    assert [row["name"] for row in report["layers"]] == ["first", "wave", "y"]
    assert report["first_divergent"] is None
    assert any((tmp_path / "kernels").iterdir())
