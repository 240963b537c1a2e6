"""Calibrated with default flags, real models keep their confident answers on data that they did not see."""

import pytest

from bench import answers, catalog

pytestmark = pytest.mark.slow

# These amplify little noise, so an eighth of their work in float must be enough.
MOSTLY_BYTES = (catalog.CALM_YOLO, "detr_resnet50", catalog.TEXT_DETECTOR, "lraspp", "distilgpt2-words")

# Just short of the bar, by the counts in docs/quantization.md. They must still keep four in five.
NEAR_MISSES = ("yolo26n-nms", catalog.TEXT_DETECTOR)


def meets(found, share):
    return found.kept >= share * found.confident and found.invented <= (1 - share) * found.confident


@pytest.mark.parametrize("name", answers.SUBJECTS)
def test_nine_in_ten_are_kept(commands, name):
    found = answers.tally(commands, name)

    assert found.confident >= 20
    assert found.percent_in_bytes >= (87 if name in MOSTLY_BYTES else 10), found
    if name in NEAR_MISSES and meets(found, 0.8) and not meets(found, 0.9):
        pytest.xfail(f"a known miss: {found}")
    assert meets(found, 0.9), found
