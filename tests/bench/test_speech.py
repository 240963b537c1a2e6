"""Kokoro's speech beside onnxruntime's, as a spectrum and as whisper-tiny hears it."""

import json
import re

import numpy as np
import pytest

from bench.catalog import KOKORO, case_folder
from bench.test_real_models import existing_case
from harness.cases import Case
from harness.oracle import Oracle

pytestmark = pytest.mark.slow

SENTENCES = ["hello world", "good morning", "thank you very much"]
PROMPT, END = [50258, 50259, 50359, 50363], 50257  # English, transcribed, with no timestamps.


def log_mel(sound):
    """In bels, for each 10 ms of sound at 24 kHz, down to 80 dB under the peak: what Whisper starts from."""
    sound = sound.ravel()
    resampled = np.fft.irfft(np.fft.rfft(sound), len(sound) * 2 // 3) * 2 / 3
    frames = np.lib.stride_tricks.sliding_window_view(np.pad(resampled, 200, "reflect"), 400)[:-1:160]
    power = np.abs(np.fft.rfft(frames * np.hanning(401)[:-1])) ** 2
    bels = np.log10(np.maximum(power @ np.load(case_folder(KOKORO) / "whisper-filters.npy"), 1e-10))
    return np.maximum(bels, bels.max() - 8)


def distance(sound, expected):
    """The mean difference of the two spectra in decibels, over the bands within 40 dB of the peak."""
    ours, theirs = log_mel(sound), log_mel(expected)
    return 10 * np.abs(ours - theirs)[np.maximum(ours, theirs) > theirs.max() - 4].mean()


@pytest.fixture(scope="module")
def transcribe():
    encoder, decoder = (
        Oracle(Case(existing_case(f"whisper_{part}")).model) for part in ("encoder", "decoder")
    )
    vocabulary = json.loads((existing_case(KOKORO) / "whisper-vocab.json").read_text())
    pieces = {token: piece for piece, token in vocabulary.items()}

    def words_in(sound):
        features = (log_mel(np.pad(sound.ravel(), (0, 30 * 24000 - sound.size))) + 4) / 4
        (heard,) = encoder.run([features.T[None].astype(np.float32)])
        tokens = list(PROMPT)
        while tokens[-1] != END and len(tokens) < 20:
            tokens.append(int(decoder.run([np.array([tokens]), heard])[0][0, -1, : END + 1].argmax()))
        text = "".join(pieces[token] for token in tokens if token < END)
        return " ".join(re.findall("[a-z]+", text.replace("Ġ", " ").lower()))

    return words_in


@pytest.mark.parametrize("flags", [[], ["-O0"], ["--type", "f16"]], ids=["O1", "O0", "f16"])
def test_kokoro_says_what_onnxruntime_says(commands, transcribe, flags):
    case = Case(existing_case(KOKORO))
    plan = commands.compile(case.model, *flags)
    understood = 0
    for sentence, data in zip(SENTENCES, case.data_sets(), strict=True):
        (sound,), (expected,) = commands.run(plan, data.inputs), data.outputs
        assert sound.shape == expected.shape
        assert np.isfinite(sound).all()
        ours, theirs = transcribe(sound), transcribe(expected)
        print(f"{distance(sound, expected):.2f} dB; ours: {ours!r}; onnxruntime's: {theirs!r}")
        assert distance(sound, expected) < 2
        if theirs == sentence:
            assert ours == sentence
            understood += 1
    assert understood > 0
