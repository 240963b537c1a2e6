"""Sound files, and onnxruntime's answers to one that is streamed."""

import ctypes
import struct
import wave
from pathlib import Path

import numpy as np

from harness.commands import Model
from harness.compare import Array
from harness.oracle import Oracle

RATE = 16000
# libsndfile's numbers for a container and a coding.
FORMATS = {
    "mu-law.wav": 0x010011,
    "adpcm.wav": 0x010012,
    "big-endian.wav": 0x20010002,
    "long.wav": 0x220002,
    "sound.aiff": 0x020002,
    "sound.flac": 0x170002,
    "vorbis.ogg": 0x200060,
    "sound.opus": 0x200064,
    "sound.mp3": 0x230082,
}


def tone(hertz: float, seconds: float, rate: int = RATE) -> Array:
    """At half of full scale. It fades in and out, so that it holds no other frequencies."""
    time = np.arange(round(seconds * rate)) / rate
    return np.asarray(0.5 * np.sin(2 * np.pi * hertz * time) * np.sin(np.pi * time / seconds) ** 2)


def encode(path: Path, levels: Array, rate: int = RATE) -> Path:
    """Writes one channel in the format that FORMATS has for the file's name."""
    library = ctypes.CDLL("libsndfile.so.1")
    library.sf_open.restype = ctypes.c_void_p
    settings = ctypes.create_string_buffer(struct.pack("qiiiii4x", 0, rate, 1, FORMATS[path.name], 0, 0))
    for_writing = 0x20
    file = ctypes.c_void_p(library.sf_open(bytes(path), for_writing, settings))
    if not file or library.sf_write_double(file, levels.tobytes(), ctypes.c_int64(len(levels))) != len(
        levels
    ):
        raise AssertionError(f"libsndfile cannot write {path}")
    library.sf_close(file)
    return path


def read_wav(path: Path) -> tuple[Array, int]:
    """The 16-bit integers as [frames, channels], and their rate."""
    with wave.open(str(path)) as file:
        frames = np.frombuffer(file.readframes(file.getnframes()), "<i2")
        return frames.reshape(-1, file.getnchannels()), file.getframerate()


def write_wav(path: Path, frames: Array, width: int = 2, rate: int = RATE) -> None:
    """Takes signed integers of `width` bytes, as [frames] or [frames, channels]."""
    stored = frames + 128 if width == 1 else frames
    with wave.open(str(path), "wb") as file:
        file.setparams((1 if frames.ndim == 1 else frames.shape[1], width, rate, 0, "NONE", ""))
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
