"""Calibration keeps a trained model's answers, on data that it did not see."""

import pytest

from bench import accuracy

pytestmark = pytest.mark.slow


def test_the_sample_loses_at_most_half_a_point(commands):
    top_1 = accuracy.fashion_top_1(commands, accuracy.RANGE_RULES)
    for rule in accuracy.RANGE_RULES:
        assert top_1[rule] >= top_1["fp32"] - 0.5, top_1


@pytest.mark.parametrize("half", [0, 1])
@pytest.mark.parametrize("name", accuracy.TRAINED_MODELS)
def test_logits_are_no_noisier_than_onnxruntimes(commands, name, half):
    ratios = accuracy.logit_decibels(commands, name, half, ["least-error"])
    assert ratios["least-error"] >= ratios["onnxruntime"], ratios
