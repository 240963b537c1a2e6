"""The benchmark's image classifiers: batch 1 at 224 x 224, with their batchnorms left in."""

from collections.abc import Callable
from functools import cache, partial
from pathlib import Path

import onnx
import timm
import torch
from torch import nn
from torchvision import models

from bench.exports.recording import record, require_dependence, trace
from bench.exports.seeding import pictures, seeded
from harness.cases import Case

NETWORKS: dict[str, Callable[[], nn.Module]] = {
    "resnet18": partial(timm.create_model, "resnet18.a1_in1k", pretrained=True),
    "resnet50": partial(timm.create_model, "resnet50.a1_in1k", pretrained=True),
    "mobilenet_v2": partial(seeded, models.mobilenet_v2),
    "mobilenet_v3_large": partial(seeded, models.mobilenet_v3_large),
    "efficientnet_b0": partial(seeded, models.efficientnet_b0),
    "squeezenet1_1": partial(seeded, models.squeezenet1_1),
    "shufflenet_v2": partial(seeded, models.shufflenet_v2_x1_0),
    "googlenet": partial(seeded, partial(models.googlenet, aux_logits=False, init_weights=False)),
    "deit_tiny": partial(seeded, partial(timm.create_model, "deit_tiny_patch16_224")),
}


@cache
def network(name: str) -> nn.Module:
    return NETWORKS[name]().eval()


def write_labels(file: Path) -> None:
    names = timm.data.ImageNetInfo().label_descriptions()
    file.write_text("".join(f"{name}\n" for name in names), encoding="utf-8")


def classifier(case: Case, name: str, dynamo: bool) -> None:
    model, picture = network(name), pictures(seed=1)
    if dynamo:
        torch.onnx.export(
            model,
            (torch.from_numpy(picture),),
            case.model,
            input_names=["picture"],
            output_names=["logits"],
            optimize=False,  # The optimizer folds batchnorms.
            dynamo=True,
            verbose=False,
        )
    else:
        trace(case, model, {"picture": picture}, ["logits"], fold_constants=False)

    nodes = onnx.load(case.model, load_external_data=False).graph.node
    exported = sum(node.op_type == "BatchNormalization" for node in nodes)
    built = sum(isinstance(layer, nn.BatchNorm2d) for layer in model.modules())
    if exported != built:
        raise RuntimeError(f"the exporter kept {exported} of {built} batchnorms")
    require_dependence(case, [picture], [pictures(seed=2)])
    record(case, [picture])
