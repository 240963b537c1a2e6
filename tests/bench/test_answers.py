"""Calibrated with default flags, real models keep their confident answers on data that they did not see."""

import pytest

from bench import answers, catalog

pytestmark = pytest.mark.slow

# These amplify little noise, so an eighth of their work in float must be enough.
MOSTLY_BYTES = (catalog.CALM_YOLO, "detr_resnet50", catalog.TEXT_DETECTOR, "lraspp", "distilgpt2-words")


@pytest.mark.parametrize("name", answers.SUBJECTS)
def test_confident_answers_are_kept(commands, name):
    """Near-ties flip at any precision: between classes, at a list's cut, or where a line of text parts."""
    found = answers.tally(commands, name)

    assert found.confident >= 20
    assert found.kept >= 0.85 * found.confident, found
    assert found.invented <= 0.15 * found.confident, found
    assert found.percent_in_bytes >= (87 if name in MOSTLY_BYTES else 10), found
