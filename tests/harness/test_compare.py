import numpy as np
import pytest

from harness.compare import assert_all_close, assert_close

RAMP = np.linspace(-1, 1, 2000, dtype=np.float32)


def test_rounding_and_matching_special_values_agree():
    assert_close(RAMP + np.float32(5e-5), RAMP)
    special = np.array([np.nan, np.inf, 1], np.float32)
    assert_close(special, special.copy())


@pytest.mark.parametrize(
    ("actual", "expected", "tolerance"),
    [
        pytest.param(RAMP + np.float32(5e-4), RAMP, 0, id="offset"),
        pytest.param(RAMP.astype(np.float64), RAMP, 0, id="type"),
        pytest.param(RAMP[None], RAMP, 0, id="shape"),
        pytest.param(RAMP * np.float32(1.05), RAMP, 0.1, id="gain under a wide tolerance"),
        pytest.param(np.array([10**6 + 1]), np.array([10**6]), 0, id="integer"),
        pytest.param(np.array([np.nan]), np.array([1.0]), 0, id="nan"),
        pytest.param(np.array([np.inf, 2]), np.array([np.inf, 1]), 0, id="beside infinity"),
    ],
)
def test_a_real_difference_is_caught(actual, expected, tolerance):
    with pytest.raises(AssertionError):
        assert_close(actual, expected, tolerance)


def test_a_missing_output_is_caught():
    with pytest.raises(AssertionError, match="1 outputs, expected 2"):
        assert_all_close([RAMP], [RAMP, RAMP])
