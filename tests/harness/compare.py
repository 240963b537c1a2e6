"""The one rule by which outputs agree."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

# Past this tolerance, an output that is merely scaled could pass value by value.
WIDE_TOLERANCE = 0.02


def assert_close(actual: Array, expected: Array, tolerance: float = 0, name: str = "the output") -> None:
    """Requires the same type and shape, equal integers, and floats that differ only by rounding.

    A float may be off by 1e-3 of itself plus 1e-4 of the output's largest value (1e-2 and 2e-3 in float16).
    `tolerance` widens the second share, and extends it to integers.
    """
    if actual.dtype != expected.dtype or actual.shape != expected.shape:
        raise AssertionError(
            f"{name} is {actual.dtype}{list(actual.shape)}, expected {expected.dtype}{list(expected.shape)}"
        )
    if expected.dtype.kind != "f" and tolerance == 0:
        np.testing.assert_array_equal(actual, expected, err_msg=name)
        return

    own_share, peak_share = (1e-2, 2e-3) if expected.dtype == np.float16 else (1e-3, 1e-4)
    actual, expected = actual.astype(np.float64), expected.astype(np.float64)
    peak = np.max(np.abs(expected), where=np.isfinite(expected), initial=0)
    slack = max(peak_share, tolerance) * peak + 1e-6
    np.testing.assert_allclose(actual, expected, rtol=own_share, atol=slack, err_msg=name)
    if tolerance > WIDE_TOLERANCE and expected.size >= 1000 and peak > 0:
        gain = np.vdot(actual, expected) / np.vdot(expected, expected)
        if abs(gain - 1) > 0.03:
            raise AssertionError(f"{name} is scaled by {gain:.3f}")


def assert_all_close(
    actual: Sequence[Array], expected: Sequence[Array], tolerance: float = 0, name: str = "the run"
) -> None:
    if len(actual) != len(expected):
        raise AssertionError(f"{name} gave {len(actual)} outputs, expected {len(expected)}")
    for index, pair in enumerate(zip(actual, expected, strict=True)):
        assert_close(*pair, tolerance, f"output {index} of {name}")


def decibels(actual: Array, expected: Array) -> float:
    """The signal-to-noise ratio, which is infinite for equal arrays."""
    exact = expected.astype(np.float64)
    with np.errstate(divide="ignore"):
        return float(10 * np.log10(np.sum(exact**2) / np.sum((actual - exact) ** 2)))
