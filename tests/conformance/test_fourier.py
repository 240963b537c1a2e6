"""DFT and STFT against NumPy's FFT. f32 runs on the FFT, and f64 on the reference kernel."""

import numpy as np
import pytest

from harness.compare import assert_close
from harness.models import noise, one_node

TRANSFORMS = {(0, 0): np.fft.fft, (0, 1): np.fft.rfft, (1, 0): np.fft.ifft, (1, 1): np.fft.irfft}


def as_numbers(parts):
    return parts[..., 0] + 1j * parts[..., 1] if parts.shape[-1] == 2 else parts[..., 0]


def as_parts(numbers, dtype):
    return np.stack([numbers.real, numbers.imag] if np.iscomplexobj(numbers) else [numbers], -1).astype(dtype)


@pytest.mark.parametrize("length", [1, 2, 8, 64, 61, 67, 400, 2 * 3 * 5 * 7, 3 * 331, 16000])
def test_every_kind_of_length(commands, length):
    x = noise(5, length, 2)
    model, fed = one_node("DFT", {"x": x}, 20)
    assert_close(commands.run(commands.compile(model), fed)[0], as_parts(np.fft.fft(as_numbers(x)), x.dtype))


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize(("inverse", "one_sided"), TRANSFORMS)
@pytest.mark.parametrize("length", [None, 7, 30])
def test_lengths_and_directions_on_an_inner_axis(commands, dtype, inverse, one_sided, length):
    x = noise(2, 10, 3, 1 if one_sided and not inverse else 2, dtype=dtype)
    inputs = {"x": x, "length": length and np.array(length), "axis": np.array(1)}
    model, fed = one_node("DFT", inputs, 20, dynamic=True, inverse=inverse, onesided=one_sided)
    expected = TRANSFORMS[inverse, one_sided](as_numbers(x), length, axis=1)
    assert_close(commands.run(commands.compile(model), fed)[0], as_parts(expected, dtype))


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("parts", [1, 2])
def test_stft(commands, dtype, parts):
    x, window = noise(2, 1000, parts, dtype=dtype), np.hanning(100).astype(dtype)
    inputs = {"x": x, "step": np.array(37), "window": window}
    model, fed = one_node("STFT", inputs, 17, constants=["step", "window"], dynamic=True, onesided=2 - parts)
    frames = np.lib.stride_tricks.sliding_window_view(as_numbers(x), 100, axis=1)[:, ::37] * window
    expected = TRANSFORMS[0, 2 - parts](frames)
    assert_close(commands.run(commands.compile(model), fed, "--threads", 2)[0], as_parts(expected, dtype))
