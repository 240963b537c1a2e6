#!/usr/bin/env python3
"""Trains the sample classifier and writes it, with its labels and test pictures, beside this script.

Needs Debian's dataset-fashion-mnist, and the Python packages torch, onnx, onnxruntime and pillow.
"""

import argparse
import gzip
import json
from pathlib import Path

import numpy as np
import onnxruntime
import torch
from PIL import Image
from torch import Tensor, nn

HERE = Path(__file__).parent
LABELS = ["t-shirt", "trouser", "pullover", "dress", "coat", "sandal", "shirt", "sneaker", "bag", "boot"]
PICTURED = ["trouser", "dress", "sneaker", "bag", "boot"]
PIXEL_MEAN, PIXEL_DEVIATION = 0.2860, 0.3530
BATCH = 128


def convolution(inputs: int, outputs: int, size: int, stride: int = 1, groups: int = 1) -> nn.Sequential:
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, size, stride, size // 2, groups=groups, bias=False),
        nn.BatchNorm2d(outputs),
    )


class InvertedResidual(nn.Module):
    """MobileNetV2's block: widen, filter each channel alone, narrow."""

    def __init__(self, inputs: int, wide: int, outputs: int, stride: int) -> None:
        super().__init__()
        self.expand = convolution(inputs, wide, 1)
        self.depthwise = convolution(wide, wide, 3, stride, groups=wide)
        self.project = convolution(wide, outputs, 1)
        self.activation = nn.ReLU6()
        self.keeps_shape = inputs == outputs and stride == 1

    def forward(self, x: Tensor) -> Tensor:
        y: Tensor = self.project(self.activation(self.depthwise(self.activation(self.expand(x)))))
        return x + y if self.keeps_shape else y


class Classifier(nn.Module):
    """Maps [batch, 1, 28, 28] pixels in 0..1 to ten logits."""

    def __init__(self) -> None:
        super().__init__()
        self.stem = nn.Sequential(convolution(1, 32, 3, stride=2), nn.ReLU6(), convolution(32, 24, 1))
        self.blocks = nn.Sequential(
            InvertedResidual(24, 64, 24, stride=1),
            InvertedResidual(24, 64, 40, stride=2),
            InvertedResidual(40, 128, 40, stride=1),
            InvertedResidual(40, 128, 64, stride=2),
            InvertedResidual(64, 192, 64, stride=1),
        )
        self.pool = nn.Sequential(convolution(64, 160, 1), nn.ReLU6(), nn.AdaptiveAvgPool2d(1), nn.Flatten())
        self.classes = nn.Linear(160, len(LABELS))

    def forward(self, pixels: Tensor) -> Tensor:
        x = (pixels - PIXEL_MEAN) / PIXEL_DEVIATION
        logits: Tensor = self.classes(self.pool(self.blocks(self.stem(x))))
        return logits


def read_split(folder: Path, split: str) -> tuple[Tensor, Tensor]:
    """Returns the pictures, scaled to 0..1, and their classes."""

    def payload(name: str, header_bytes: int) -> Tensor:
        return torch.tensor(
            np.frombuffer(gzip.decompress((folder / name).read_bytes()), np.uint8)[header_bytes:]
        )

    pictures = payload(f"{split}-images-idx3-ubyte.gz", 16).reshape(-1, 1, 28, 28) / 255
    return pictures, payload(f"{split}-labels-idx1-ubyte.gz", 8).long()


def train(pictures: Tensor, classes: Tensor, epochs: int) -> nn.Module:
    model = Classifier().to(memory_format=torch.channels_last)
    optimizer = torch.optim.AdamW(model.parameters(), weight_decay=0.05)
    steps = len(pictures) // BATCH
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, 8e-3, total_steps=epochs * steps, pct_start=0.2)
    for epoch in range(epochs):
        for batch in torch.randperm(len(pictures))[: steps * BATCH].reshape(steps, BATCH):
            loss = nn.functional.cross_entropy(model(pictures[batch]), classes[batch], label_smoothing=0.02)
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
            schedule.step()
        print(f"epoch {epoch + 1} of {epochs}: loss {loss.item():.3f}", flush=True)
    return model.to(memory_format=torch.contiguous_format).eval()


def export(model: nn.Module, file: Path) -> None:
    torch.onnx.export(
        nn.Sequential(model, nn.Softmax(dim=1)).eval(),
        (torch.zeros(1, 1, 28, 28),),
        file,
        input_names=["picture"],
        output_names=["probabilities"],
        dynamic_axes={"picture": {0: "batch"}, "probabilities": {0: "batch"}},
        opset_version=17,
        do_constant_folding=False,  # Leaves the batchnorms for onnxc to fold.
        dynamo=False,
    )


def write_examples(file: Path, pictures: Tensor, classes: Tensor) -> None:
    """Saves the first test picture of some classes, and what onnxruntime answers."""
    session = onnxruntime.InferenceSession(file)
    answers = np.concatenate(
        [session.run(None, {"picture": part.numpy()})[0] for part in pictures.split(500)]
    )
    correct = int((answers.argmax(axis=1) == classes.numpy()).sum())
    print(f"{correct} of {len(classes)} test pictures are classified correctly")
    (HERE / "pictures").mkdir(exist_ok=True)
    probabilities = {}
    for label in PICTURED:
        index = classes.tolist().index(LABELS.index(label))
        Image.fromarray((pictures[index, 0] * 255).round().byte().numpy()).save(
            HERE / f"pictures/{label}.png"
        )
        probabilities[f"{label}.png"] = answers[index].tolist()
    expected = {"test_pictures": len(classes), "correct": correct, "probabilities": probabilities}
    (HERE / "expected.json").write_text(json.dumps(expected, indent=2) + "\n")
    (HERE / "labels.txt").write_text("\n".join(LABELS) + "\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=Path("/usr/share/datasets/fashion-mnist"))
    parser.add_argument("--epochs", type=int, default=8)
    args = parser.parse_args()

    torch.manual_seed(0)
    export(train(*read_split(args.data, "train"), args.epochs), HERE / "model.onnx")
    write_examples(HERE / "model.onnx", *read_split(args.data, "t10k"))


if __name__ == "__main__":
    main()
