"""WAV files, and onnxruntime's answers to one that is streamed."""

import wave
from pathlib import Path

import numpy as np

from harness.commands import Model
from harness.compare import Array
from harness.oracle import Oracle

RATE = 16000


def write_wav(path: Path, frames: Array, width: int = 2) -> None:
    """Takes signed integers of `width` bytes, as [frames] or [frames, channels]."""
    stored = frames + 128 if width == 1 else frames
    with wave.open(str(path), "wb") as file:
        file.setparams((1 if frames.ndim == 1 else frames.shape[1], width, RATE, 0, "NONE", ""))
        file.writeframes(stored.astype("<i4").reshape(-1, 1).view(np.uint8)[:, :width].tobytes())


def stream(model: Model, sound: Array, state: Array, chunk: int, context: int) -> list[Array]:
    """Returns each chunk's output, and the last state. The model takes sound, its state and the rate."""
    oracle = Oracle(model)
    padded = np.pad(sound.astype(np.float32), (context, -len(sound) % chunk))
    outputs = []
    for first in range(0, len(sound), chunk):
        output, state = oracle.run([padded[None, first : first + context + chunk], state, np.array(RATE)])
        outputs.append(output)
    return [np.stack(outputs), state]
