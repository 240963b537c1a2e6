"""Detection, segmentation and a large vision transformer."""

from functools import partial

import numpy as np
import torch
import transformers
from torch import Tensor, nn
from torchvision.models import detection, segmentation

from bench.exports.recording import record, require_dependence, trace
from bench.exports.seeding import pictures, seeded
from harness.cases import Case
from harness.compare import Array
from harness.oracle import Oracle

ANY_PICTURE = {0: "batch", 2: "height", 3: "width"}
DETECTIONS = 20


class Fields(nn.Module):
    """Keeps some fields of a model's result."""

    def __init__(self, model: nn.Module, names: list[str]) -> None:
        super().__init__()
        self.model, self.names = model, names

    def forward(self, picture: Tensor) -> tuple[Tensor, ...]:
        result = self.model(picture)
        return tuple(result[name] for name in self.names)


def vit_base(case: Case) -> None:
    model = transformers.ViTForImageClassification.from_pretrained("google/vit-base-patch16-224")
    axes = {"pixel_values": {0: "batch"}, "logits": {0: "batch"}}
    trace(case, Fields(model, ["logits"]), {"pixel_values": pictures(1)}, ["logits"], axes)
    record(case, [pictures(1)], [pictures(2, count=2)])


def detr_resnet50(case: Case) -> None:
    model = transformers.DetrForObjectDetection.from_pretrained("facebook/detr-resnet-50")
    outputs = ["logits", "pred_boxes"]
    axes = {"pixel_values": ANY_PICTURE} | {name: {0: "batch"} for name in outputs}
    wide, tall = pictures(1, height=256, width=320), pictures(2, height=300, width=210)
    trace(case, Fields(model, outputs), {"pixel_values": wide}, outputs, axes)
    record(case, [wide], [tall])


def lraspp(case: Case) -> None:
    model = seeded(partial(segmentation.lraspp_mobilenet_v3_large, weights_backbone=None))
    trace(
        case,
        Fields(model, ["out"]),
        {"picture": pictures(1)},
        ["out"],
        {"picture": ANY_PICTURE, "out": ANY_PICTURE},
    )
    require_dependence(case, [pictures(1)], [pictures(2)])
    record(case, [pictures(1)], [pictures(2, count=2, height=130, width=171)])


def is_decisive(oracle: Oracle, picture: Array) -> bool:
    """Whether the picture has detections whose choice and order survive noise far above rounding."""
    boxes, scores, labels = oracle.run([picture])
    if len(scores) < DETECTIONS // 2 or np.abs(np.diff(scores)).min() < 2e-4:
        return False
    for seed in range(3):
        noise = np.random.default_rng(seed).normal(0, 1e-4, picture.shape).astype(np.float32)
        moved_boxes, _, moved_labels = oracle.run([picture + noise])
        if not (np.array_equal(labels, moved_labels) and np.allclose(boxes, moved_boxes, atol=0.5)):
            return False
    return True


def ssdlite320(case: Case) -> None:
    """The whole detector, from resizing to non-maximum suppression."""
    build = partial(
        detection.ssdlite320_mobilenet_v3_large,
        weights_backbone=None,
        score_thresh=0.05,
        detections_per_img=DETECTIONS,
    )
    model = seeded(build, size=320)
    with torch.no_grad():
        for head in model.head.classification_head.module_list:
            head[-1].weight *= 0.5  # Spreads the best scores out, which otherwise crowd just under 1.
    outputs = ["boxes", "scores", "labels"]
    axes = {"picture": {2: "height", 3: "width"}} | {name: {0: "detections"} for name in outputs}
    trace(case, model, {"picture": pictures(1, height=320, width=320)}, outputs, axes)

    oracle = Oracle(case.model)

    def decisive_picture(height: int, width: int) -> Array:
        for seed in range(50):
            picture = pictures(seed, height=height, width=width)
            if is_decisive(oracle, picture):
                return picture
        raise RuntimeError("no seeded picture gives detections that are free of near-ties")

    record(case, [decisive_picture(320, 320)], [decisive_picture(240, 400)])
