"""Sound files as inputs, whole or streamed through a plan with states."""

import json
import struct

import numpy as np
import pytest

from bench.catalog import OUTSIDE_CASES
from commands.models import echo, listener, parse
from commands.sounds import FORMATS, RATE, encode, stream, tone, write_wav
from harness.compare import assert_all_close

SOUND = np.random.default_rng(1).integers(-3, 4, 1000)
NO_STATE = np.zeros((2, 1, 1), np.float32)
TIE = ("--state", "stateN=state")


@pytest.fixture
def wav(tmp_path):
    write_wav(tmp_path / "sound.wav", SOUND)
    return tmp_path / "sound.wav"


def heard(commands, file, shape=(1, "n"), dtype=np.float32):
    return commands.run(commands.compile(echo(shape, dtype)), [], "-i", file)[0]


@pytest.mark.parametrize("width", [1, 2, 3, 4])
def test_integers_of_each_width(commands, wav, width):
    full = 2 ** (8 * width - 1)
    frames = np.array([-full, -1, 0, 1, full // 3, full - 1])
    write_wav(wav, frames, width)
    np.testing.assert_array_equal(heard(commands, wav), (frames / full).astype(np.float32)[None])


def riff(kind, bits, samples, length=None, extension=b""):
    form = struct.pack("<HHIIHH", kind, 1, RATE, RATE * bits // 8, bits // 8, bits) + extension
    chunks = b"fmt " + struct.pack("<I", len(form)) + form + b"LIST\3\0\0\0odd\0"
    chunks += b"data" + struct.pack("<I", len(samples) if length is None else length) + samples
    return b"RIFF" + struct.pack("<I", len(chunks) + 4) + b"WAVE" + chunks


FLOATS_GUID = bytes.fromhex("0300000000001000800000aa00389b71")
LEVELS = np.array([0.5, -0.25, 1.5], np.float32)


@pytest.mark.parametrize(
    "content",
    [
        riff(3, 32, LEVELS.tobytes()) + b"id3 \2\0\0\0ab",
        riff(3, 64, LEVELS.astype(np.float64).tobytes()),
        riff(0xFFFE, 32, LEVELS.tobytes(), extension=struct.pack("<HHI", 22, 32, 4) + FLOATS_GUID),
        riff(3, 32, LEVELS.tobytes(), length=0xFFFFFFFF),
        riff(3, 32, LEVELS.tobytes(), length=0),
    ],
    ids=["tagged", "doubles", "extensible", "piped", "unfinished"],
)
def test_floats_as_programs_save_them(commands, wav, content):
    wav.write_bytes(content)
    np.testing.assert_array_equal(heard(commands, wav, ["n"]), LEVELS)


@pytest.mark.parametrize("name", FORMATS)
def test_other_formats_are_known_by_their_content(commands, tmp_path, name):
    sound = tone(440, 1)
    found = heard(commands, encode(tmp_path / name, sound).rename(tmp_path / "download"), ["n"])
    is_lossless = name in ("big-endian.wav", "long.wav", "sound.aiff", "sound.flac")
    assert len(found) == len(sound) or name == "adpcm.wav"  # That fills its last block.
    np.testing.assert_allclose(found[: len(sound)], sound, atol=2**-14 if is_lossless else 0.03)


@pytest.mark.parametrize("name", FORMATS)
def test_half_a_download_is_refused(commands, tmp_path, name):
    file = encode(tmp_path / name, tone(440, 3))
    file.write_bytes(file.read_bytes()[: -file.stat().st_size // 5])
    plan = commands.compile(echo(["n"]))
    for flags in ([], ["--chunk", 4000]):
        assert "cut short" in commands.onnxrun(plan, "-i", file, *flags, status=1).stderr


@pytest.mark.parametrize("name", ["sound.flac", "vorbis.ogg", "sound.opus"])
def test_a_wrong_checksum_is_refused(commands, tmp_path, name):
    file = encode(tmp_path / name, np.random.default_rng(2).uniform(-0.5, 0.5, 5 * RATE))
    content = bytearray(file.read_bytes())
    content[len(content) // 2] ^= 0x10
    file.write_bytes(content)
    assert "damaged" in commands.onnxrun(commands.compile(echo(["n"])), "-i", file, status=1).stderr


def test_an_mp3_that_states_no_length_is_read_to_its_end(commands, tmp_path):
    """Its first frames are the largest, so a guess from those falls short."""
    sound = np.concatenate([np.random.default_rng(2).uniform(-0.5, 0.5, RATE), tone(440, 3)])
    file = encode(tmp_path / "sound.mp3", sound)
    content = file.read_bytes()
    assert b"Xing" in content[:48]
    file.write_bytes(content[content.index(content[:2], content.index(b"LAME")) :])
    found = heard(commands, file, ["n"])
    assert len(sound) <= len(found) < len(sound) + 3000


@pytest.mark.parametrize("name", ["sound.mp3", "vorbis.ogg"])
def test_the_first_of_two_joined_files_does_not_pass_for_both(commands, tmp_path, name):
    file = encode(tmp_path / name, np.random.default_rng(2).uniform(-0.5, 0.5, 3 * RATE))
    file.write_bytes(2 * file.read_bytes())
    assert "save them as one" in commands.onnxrun(commands.compile(echo(["n"])), "-i", file, status=1).stderr


@pytest.mark.parametrize("shape", [[1, 2, "n"], ["n", 2]], ids=["planes", "interleaved"])
def test_each_channel_of_a_stream_has_its_own_context(commands, wav, shape):
    frames = np.arange(1, 15).reshape(-1, 2)
    write_wav(wav, frames)
    (found,) = commands.run(
        commands.compile(echo(shape, np.int16)), [], "-i", wav, "--chunk", 3, "--context", 2
    )
    padded = np.pad(frames, ((2, 2), (0, 0)))
    expected = np.stack([padded[first : first + 5] for first in (0, 3, 6)])
    np.testing.assert_array_equal(
        found, expected if len(shape) == 2 else expected.transpose(0, 2, 1)[:, None]
    )


def test_channels_are_mixed_unless_the_input_has_room(commands, wav):
    frames = SOUND.reshape(-1, 2) * 1000
    write_wav(wav, frames)
    np.testing.assert_array_equal(heard(commands, wav, ["b", "n", 1]).ravel(), frames.mean(axis=1) / 32768)
    np.testing.assert_array_equal(heard(commands, wav, [1, 2, "n"])[0], frames.T / 32768)
    np.testing.assert_array_equal(heard(commands, wav, ["n", 2], np.int16), frames)


@pytest.mark.parametrize(
    ("content", "shape", "words"),
    [
        (riff(0x161, 8, b"abc"), ["n"], "of a rare kind"),
        (riff(1, 16, b"abcd", length=400), ["n"], "cut short"),
        (riff(1, 16, b"abcd")[:30], ["n"], "cut short"),
        (riff(1, 16, b""), ["n"], "empty"),
        (riff(1, 0, b"abcd"), ["n"], "damaged"),
        (b"<html>", ["n"], "not a WAV, AIFF, FLAC, Ogg or MP3 file, but HTML"),
        (riff(1, 16, b"abcd"), [1, 5], "takes 5 samples, and the file has 2; --chunk 5"),
        (riff(1, 16, b"abcd"), [1, 80, "n"], "no place for sound"),
        (riff(1, 16, bytes(160)), [1, "n", 80], "frames of features"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_sound_that_cannot_be_used_is_refused(commands, wav, content, shape, words):
    wav.write_bytes(content)
    message = commands.onnxrun(commands.compile(echo(shape)), "-i", wav, status=1).stderr
    assert words in message
    assert "sound.wav" in message


@pytest.mark.parametrize(
    ("length", "flags", "chunk", "context"),
    [
        ("n", ["--chunk", 64], 64, 0),
        ("n", ["--chunk", 100, "--context", 130], 100, 130),
        (48, [], 48, 0),
        (48, ["--context", 16], 32, 16),
    ],
)
def test_a_stream_carries_its_state(commands, wav, length, flags, chunk, context):
    plan = commands.compile(listener(length), *TIE)
    outputs = commands.run(plan, [], "-i", wav, "-i", RATE, *flags)
    assert_all_close(outputs, stream(listener(length), SOUND / 32768, NO_STATE, chunk, context))


def test_a_state_may_be_given_its_first_value(commands, wav):
    plan = commands.compile(listener(500), *TIE)
    outputs = commands.run(plan, [], "-i", "state=0.001,0.0004", "-i", f"sr={RATE}", "-i", wav)
    first = np.array([0.001, 0.0004], np.float32).reshape(2, 1, 1)
    assert_all_close(outputs, stream(listener(500), SOUND / 32768, first, 500, 0))


def test_a_stream_prints_each_chunk_at_its_time(commands, wav):
    flags = (commands.compile(listener(400), *TIE), "-i", wav, "-i", RATE)
    expected = stream(listener(400), SOUND / 32768, NO_STATE, 400, 0)[0].ravel()
    rows = np.array([line.split() for line in commands.onnxrun(*flags).stdout.splitlines()[2:]], float)
    np.testing.assert_allclose(rows, np.c_[[0, 0.025, 0.05], expected], rtol=1e-3)
    chunks = json.loads(commands.onnxrun(*flags, "--json").stdout)["chunks"]
    found = [(chunk["seconds"], *(output["max"] for output in chunk["outputs"])) for chunk in chunks]
    np.testing.assert_allclose(found, rows, rtol=1e-3)


def test_chunks_must_suit_the_input(commands, wav):
    plan = commands.compile(listener(48), *TIE)
    assert "make 64" in commands.onnxrun(plan, "-i", wav, "-i", RATE, "--chunk", 64, status=1).stderr
    assert "make 49" in commands.onnxrun(plan, "-i", wav, "-i", RATE, "--context", 48, status=1).stderr
    assert "no -i gives one" in commands.onnxrun(plan, "--chunk", 48, status=1).stderr


def test_a_state_may_have_any_name(commands):
    model = parse("g (float[1] a) => (float[1] b) <float one = {1}> { b = Add (a, one) }")
    model.graph.input[0].name = model.graph.node[0].input[0] = "in/h:0=x"
    model.graph.output[0].name = model.graph.node[0].output[0] = "out=h:1"
    plan = commands.compile(model, "--state", "out=h:1=in/h:0=x")
    assert commands.run(plan, [], "--runs", 3)[0] == 3
    assert commands.info(plan)["states"] == [{"output": "out=h:1", "input": "in/h:0=x"}]


def test_a_state_that_cannot_be_tied_is_refused(commands):
    assert "the outputs are 'output', 'stateN'" in commands.refusal(listener(), "--state", "state=stateN")
    assert "cannot be the state" in commands.refusal(listener(), "--state", "output=sr")


def vowels(seconds, rate=RATE):
    """Pulses through a voice's formants, in syllables, with silence before and after."""
    time = np.arange(round(seconds * rate)) / rate
    pitch = 130 + 25 * np.sin(2 * np.pi * 0.9 * time)
    phase = 2 * np.pi * (np.cumsum(pitch) - pitch / 2) / rate
    glide = np.sin(2 * np.pi * 2.1 * time)
    formants = [(550 + 200 * glide, 90), (1500 - 450 * glide, 120), (2600, 170)]
    sound = sum(
        np.sin(k * phase) / k / (1 + ((k * pitch - centre) / width) ** 2)
        for k in range(1, 30)
        for centre, width in formants
    ) * np.abs(np.sin(2 * np.pi * 2 * time))
    return np.pad(np.rint(sound / np.abs(sound).max() * 20000).astype(int), rate)


@pytest.mark.slow
def test_silero_vad_hears_what_it_does_in_onnxruntime(commands, wav):
    model = OUTSIDE_CASES / "silero_vad/model.onnx"
    if not model.exists():
        pytest.skip(f"{model} is not beside the repository")
    sound = vowels(2.01)
    write_wav(wav, sound)
    flags = ("-i", wav, "-i", "sr=16000", "--chunk", 512, "--context", 64)
    outputs = commands.run(commands.compile(model, *TIE), [], *flags)
    assert_all_close(outputs, stream(model, sound / 32768, np.zeros((2, 1, 128), np.float32), 512, 64))
    assert outputs[0][:30].max() < 0.5 < outputs[0].max()

    write_wav(wav, vowels(2.01, 48000), rate=48000)
    plan = commands.compile(model, *TIE, "--sample-rate", 16000)
    resampled, _ = commands.run(plan, [], "-i", wav, "--chunk", 512, "--context", 64)
    np.testing.assert_array_equal(resampled > 0.5, outputs[0] > 0.5)
