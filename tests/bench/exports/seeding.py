"""Seeded pictures, and seeded weights that behave like trained ones."""

from collections.abc import Callable

import numpy as np
import torch
from torch import nn

from harness.compare import Array


def pictures(seed: int, count: int = 1, height: int = 224, width: int = 224) -> Array:
    """Normalized RGB noise with structure at every scale. Pooling would make white noise all alike."""
    generator = torch.Generator().manual_seed(seed)
    layers = [
        nn.functional.interpolate(
            torch.randn(count, 3, cells, cells, generator=generator), (height, width), mode="bilinear"
        )
        for cells in (2, 5, 14, 56, 224)
    ]
    return np.asarray(0.6 * sum(layers), np.float32)


def seeded(build: Callable[[], nn.Module], size: int = 224, seed: int = 0) -> nn.Module:
    """Builds a network whose activations keep their scale from the first layer to the last.

    With default initialization they vanish, and the output is then the last bias whatever a kernel does.
    """
    torch.manual_seed(seed)
    model = build().eval()
    for layer in model.modules():
        if isinstance(layer, nn.Conv2d | nn.Linear):
            nn.init.kaiming_normal_(layer.weight)
            if layer.bias is not None:
                nn.init.normal_(layer.bias, std=0.1)
        elif isinstance(layer, nn.BatchNorm2d):
            nn.init.uniform_(layer.weight, 0.5, 1.0)
            # Leaning to the activations' linear side keeps a deep random network from being chaotic.
            nn.init.normal_(layer.bias, mean=0.4, std=0.3)
            layer.momentum = 1.0
            layer.train()  # The pass below sets its statistics.
    with torch.no_grad():
        model(torch.from_numpy(pictures(seed=100, count=8, height=size, width=size)))
    return model.eval()
