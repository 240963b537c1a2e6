"""Reads detectors' outputs as their users do, and counts the detections that two of them share."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from harness.compare import Array

CONFIDENT = 0.5
SHOWN = 0.25  # Ultralytics' default threshold.
LEAST_OVERLAP = 0.5


@dataclass(frozen=True)
class Detections:
    boxes: Array  # Left, top, right, bottom.
    scores: Array
    classes: Array

    def above(self, score: float) -> "Detections":
        chosen = self.scores > score
        return Detections(self.boxes[chosen], self.scores[chosen], self.classes[chosen])


def corners(centres_and_sizes: Array) -> Array:
    centres, sizes = centres_and_sizes[:, :2], centres_and_sizes[:, 2:]
    return np.hstack([centres - sizes / 2, centres + sizes / 2])


def of_raw_yolo(outputs: Sequence[Array]) -> Detections:
    rows = outputs[0][0].T
    scores = rows[:, 4:84]
    return Detections(corners(rows[:, :4]), scores.max(axis=1), scores.argmax(axis=1))


def of_sorted_yolo(outputs: Sequence[Array]) -> Detections:
    rows = outputs[0][0]
    return Detections(rows[:, :4], rows[:, 4], rows[:, 5])


def of_detr(outputs: Sequence[Array]) -> Detections:
    logits, boxes = (output[0] for output in outputs)
    powers = np.exp(logits - logits.max(axis=1, keepdims=True))
    scores = (powers / powers.sum(axis=1, keepdims=True))[:, :-1]  # The last class is "no object".
    return Detections(corners(boxes), scores.max(axis=1), scores.argmax(axis=1))


def of_text_map(outputs: Sequence[Array]) -> Detections:
    """Each connected patch above 0.3 is a line of text, and scores its mean."""
    chances = outputs[0][0, 0]
    unseen = {(int(y), int(x)) for y, x in np.argwhere(chances > 0.3)}
    boxes, scores = [], []
    while unseen:
        patch = [unseen.pop()]
        for y, x in patch:
            neighbours = unseen & {(y - 1, x), (y + 1, x), (y, x - 1), (y, x + 1)}
            unseen -= neighbours
            patch += neighbours
        rows, columns = np.array(patch).T
        if min(np.ptp(rows), np.ptp(columns)) >= 3:  # PaddleOCR drops thinner ones.
            boxes.append([columns.min(), rows.min(), columns.max() + 1, rows.max() + 1])
            scores.append(chances[rows, columns].mean())
    return Detections(np.reshape(boxes, (-1, 4)), np.array(scores), np.zeros(len(scores)))


def overlaps(first: Array, second: Array) -> Array:
    """Intersection over union, for each pair."""

    def area(low: Array, high: Array) -> Array:
        return np.asarray(np.clip(high - low, 0, None).prod(axis=-1))

    # A seeded model may predict a box's sides the wrong way round.
    one, other = (np.sort(boxes.reshape(-1, 2, 2), axis=1) for boxes in (first, second))
    one, other = one[:, None], other[None]
    shared = area(np.maximum(one[..., 0, :], other[..., 0, :]), np.minimum(one[..., 1, :], other[..., 1, :]))
    union = area(one[..., 0, :], one[..., 1, :]) + area(other[..., 0, :], other[..., 1, :]) - shared
    return np.asarray(shared / np.maximum(union, 1e-12))


def confident_and_found(these: Detections, others: Detections) -> tuple[int, int]:
    """How many of these are confident, and how many of those the others show in that place and class."""
    confident, shown = these.above(CONFIDENT), others.above(SHOWN)
    in_place = overlaps(confident.boxes, shown.boxes) >= LEAST_OVERLAP
    found = (in_place & (confident.classes[:, None] == shown.classes[None])).any(axis=1)
    return len(found), int(found.sum())
