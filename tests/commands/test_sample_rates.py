"""Sound reaches a model at the model's rate, and leaves it as a WAV file."""

import json

import numpy as np
import pytest

from commands.models import echo, listener, parse, with_metadata
from commands.sounds import RATE, encode, read_wav, tone, write_wav
from harness.commands import ARM_BUILD, BUILD, call

TWO_STEPS = 2 / 32768  # Of the 16-bit files.


def recording(folder, rate, seconds=0.5, name="sound.wav"):
    """The 440 Hz tone. Where there is room, it has one beside it that 16 kHz cannot hold."""
    levels = tone(440, seconds, rate) + (0.5 * tone(10_000, seconds, rate) if rate > 20_000 else 0)
    write_wav(folder / name, np.rint(levels * 32768), rate=rate)
    return folder / name


def with_rate_input(name="sr", kind="int64"):
    """Gives back its rate and its sound."""
    return parse(f"""g ({kind} {name}, float[1, n] x) => ({kind} rate, float[1, n] y) {{
        rate = Identity ({name})  y = Identity (x)
    }}""")


@pytest.mark.parametrize("rate", [8000, 16000, 22050, 44100, 48000])
def test_sound_is_resampled_with_no_delay_and_no_aliases(commands, tmp_path, rate):
    plan = commands.compile(echo(["n"]), "--sample-rate", RATE)
    (found,) = commands.run(plan, [], "-i", recording(tmp_path, rate))
    np.testing.assert_allclose(found, tone(440, 0.5), atol=TWO_STEPS)


def test_a_stream_counts_at_the_models_rate(commands, tmp_path):
    flags = (
        commands.compile(echo(["n"]), "--sample-rate", "16k"),
        "-i",
        recording(tmp_path, 44100, 2),
        "--chunk",
        3000,
    )
    (found,) = commands.run(flags[0], [], *flags[1:])
    np.testing.assert_allclose(found.ravel(), np.pad(tone(440, 2), (0, 1000)), atol=TWO_STEPS)
    report = json.loads(commands.onnxrun(*flags, "--json").stdout)
    assert (report["rate"], report["chunks"][-1]["seconds"]) == (RATE, 30000 / RATE)


def test_integers_that_overshoot_do_not_wrap(commands, tmp_path):
    write_wav(tmp_path / "step.wav", np.full(3000, 32767), rate=48000)
    plan = commands.compile(echo([1000], np.int16), "--sample-rate", RATE)
    assert commands.run(plan, [], "-i", tmp_path / "step.wav")[0].min() > 16000


@pytest.mark.parametrize(
    ("metadata", "flags", "rates"),
    [
        ({"sample_rate": "16000"}, [], [16000, None]),
        ({"SampleRate": " 22.05 kHz"}, [], [22050, None]),
        ({"sampling_rate": "8000.0", "output_sample_rate": "24000"}, [], [8000, 24000]),
        ({"sr": "48000"}, ["--sample-rate", 16000], [16000, None]),
        ({"sr": "4x", "frame_rate": "30", "sample_rate": "16,000"}, [], [None, None]),
        ({}, ["--sample-rate", "16000,48000"], [16000, 48000]),
    ],
)
def test_the_plan_has_the_rate_from_the_flag_or_else_the_metadata(commands, metadata, flags, rates):
    info = commands.info(commands.compile(with_metadata(echo(["n"]), **metadata), *flags))
    assert [info["sample_rate"], info["output_sample_rate"]] == rates


@pytest.mark.parametrize("words", ["0", "-8000", "fast", "44.1", "16,000", "44,100", "1e99"])
def test_what_is_no_rate_is_wrong_usage(commands, words):
    assert (
        "expected hertz"
        in commands.onnxc("a.onnx", "-o", "a.plan", f"--sample-rate={words}", status=2).stderr
    )


@pytest.mark.parametrize(("name", "kind"), [("sr", "int64"), ("sample_rate", "float[1]")])
def test_an_input_may_give_the_rate(commands, tmp_path, name, kind):
    plan = commands.compile(with_rate_input(name, kind))
    _, found = commands.run(plan, [], "-i", recording(tmp_path, 48000), "-i", f"{name}={RATE}")
    np.testing.assert_allclose(found[0], tone(440, 0.5), atol=TWO_STEPS)


def test_that_input_gets_the_plans_rate_and_no_other(commands, tmp_path):
    plan, wav = commands.compile(with_rate_input(), "--sample-rate", RATE), recording(tmp_path, 48000)
    for flags in (["-i", wav], ["-i", RATE, "-i", wav], []):
        assert commands.run(plan, [], *flags)[0] == RATE
    message = commands.onnxrun(plan, "-i", wav, "-i", "sr=48000", status=1).stderr
    assert "is 48000, but the plan is for sound at 16000 Hz" in message


def test_with_no_rate_the_first_recording_sets_it_under_a_warning(commands, tmp_path):
    plan = commands.compile(echo(["n"], names=["near", "far"]))
    flags = ("-i", recording(tmp_path, RATE), "-i", recording(tmp_path, 48000, name="far.wav"))
    np.testing.assert_allclose(*commands.run(plan, [], *flags), atol=TWO_STEPS)
    assert "warning: the plan has no sample rate" in commands.onnxrun(plan, *flags).stderr


def test_absurd_sound_is_refused_before_it_is_decoded(commands, tmp_path):
    write_wav(tmp_path / "slow.wav", np.zeros(1000), rate=1)
    plan = commands.compile(echo(["n"]), "--sample-rate", RATE)
    assert "limit" in commands.onnxrun(plan, "-i", tmp_path / "slow.wav", status=1).stderr
    flags = ("-i", recording(tmp_path, 8000), "--limit", "tensor-bytes=20K")
    assert "limit" in commands.onnxrun(plan, *flags, status=1).stderr


FRAMES = np.random.default_rng(1).integers(-32768, 32768, (1000, 2))


@pytest.mark.parametrize(
    ("shape", "dtype", "flags"),
    [
        ([1, 2, "n"], np.float32, []),
        (["n", 2], np.int16, []),
        ([1, 2, "n"], np.float32, ["--chunk", 300]),
        (["n", 2], np.float32, ["--chunk", 300, "--context", 50]),
    ],
)
def test_a_wav_file_comes_back_as_it_went_in(commands, tmp_path, shape, dtype, flags):
    write_wav(tmp_path / "in.wav", FRAMES, rate=44100)
    commands.onnxrun(
        commands.compile(echo(shape, dtype)), "-i", tmp_path / "in.wav", "-o", tmp_path / "out.WAV", *flags
    )
    frames, rate = read_wav(tmp_path / "out.WAV")
    np.testing.assert_array_equal(frames, FRAMES)
    assert rate == 44100


VOICE = parse("""
    g (float[1, n] x) => (float[1, 2] scores, float[1, m] sound) <int64[2] twice = {1, 2}> {
        scores = Constant <value = float[1, 2] {5, 6}> ()
        sound = Tile (x, twice)
    }""")


@pytest.mark.parametrize(("rates", "expected"), [("24000", 24000), ("16000,32000", 32000)])
def test_the_longest_output_is_written_at_the_plans_rate(commands, tmp_path, rates, expected):
    commands.onnxrun(
        commands.compile(VOICE, "--sample-rate", rates), "-i", "0.5,-1,1", "-o", tmp_path / "a.wav"
    )
    frames, rate = read_wav(tmp_path / "a.wav")
    assert (frames.ravel().tolist(), rate) == (2 * [16384, -32768, 32767], expected)


def test_sound_past_full_scale_is_not_clipped(commands, tmp_path):
    commands.onnxrun(commands.compile(VOICE, "--sample-rate", RATE), "-i", "0.1,-3", "-o", tmp_path / "a.wav")
    assert (tmp_path / "a.wav").read_bytes().endswith(np.float32(2 * [0.1, -3]).tobytes())


@pytest.mark.parametrize(
    ("model", "rate", "flags", "words"),
    [
        (VOICE, [], ["-i", "0,1"], "--sample-rate"),
        (VOICE, ["--sample-rate", RATE], ["-i", "0,nan"], "NaN"),
        (echo([1, 80, 100]), ["--sample-rate", RATE], [], "no output is sound"),
        (
            VOICE,
            ["--sample-rate", RATE],
            ["-i", "sound.wav", "--chunk", 100],
            "200 samples for a chunk of 100",
        ),
        (listener(400), ["--state", "stateN=state"], ["-i", "sound.wav", "-i", RATE], "no output is sound"),
    ],
    ids=["no rate", "nan", "spectrum", "another rate", "detector"],
)
def test_what_would_not_sound_right_is_not_written(
    commands, tmp_path, monkeypatch, model, rate, flags, words
):
    monkeypatch.chdir(tmp_path)
    recording(tmp_path, RATE)
    assert words in commands.onnxrun(commands.compile(model, *rate), *flags, "-o", "a.wav", status=1).stderr
    assert not (tmp_path / "a.wav").exists()


@pytest.mark.parametrize("arm_commands", ["cortex-a53"], indirect=True)
def test_the_cross_build_reads_resamples_and_writes_sound(arm_commands, tmp_path):
    plan = arm_commands.compile(echo(["n"]), "--sample-rate", RATE)
    file = encode(tmp_path / "sound.flac", tone(440, 0.5, 48000), 48000)
    arm_commands.onnxrun(plan, "-i", file, "-o", tmp_path / "a.wav")
    np.testing.assert_allclose(
        read_wav(tmp_path / "a.wav")[0].ravel() / 32768, tone(440, 0.5), atol=TWO_STEPS
    )


def libraries_of(program):
    lines = call("readelf", "--dynamic", program).stdout.splitlines()
    return {line.split("[")[1].split(".")[0] for line in lines if "(NEEDED)" in line}


@pytest.mark.parametrize("arm_commands", ["cortex-a53"], indirect=True)
def test_onnxrun_starts_on_a_board_with_only_the_standard_libraries(arm_commands):
    assert libraries_of(ARM_BUILD / "tools/onnxrun") <= {
        "libc",
        "libm",
        "libstdc++",
        "libgcc_s",
        "ld-linux-aarch64",
    }
    assert "libsndfile" not in libraries_of(BUILD / "tools/onnxrun")
