"""Resizing, grid sampling and the detection operators."""

import numpy as np
import pytest

from harness.oracle import Oracle
from harness.single_node import SingleNode, ints, numbers


def reals(*values):
    return np.array(values, np.float32)


IMAGE = numbers(2, 5, 9, 14)
GRID = numbers(2, 11, 13, 2) / np.float32(23)
REGIONS = reals([1, 2, 20, 15], [-9, -7, 40, 30], [5, 5, 5, 5], [60, 60, 70, 70])
CORNERS = numbers(2, 300, 2)
BOXES = np.concatenate([CORNERS, CORNERS + numbers(1, 300, 2, low=-30, high=40)], axis=2)
SCORES = numbers(2, 3, 300)
TRANSFORMS = ["half_pixel", "half_pixel_symmetric", "pytorch_half_pixel", "align_corners", "asymmetric"]

VALID = [
    *(
        SingleNode("Resize", [IMAGE, None, *how], {"mode": mode, "coordinate_transformation_mode": transform})
        for mode in ["nearest", "linear", "cubic"]
        for transform in TRANSFORMS
        for how in [(reals(1, 1, 0.7, 2.3),), (None, ints(2, 5, 20, 6))]
    ),
    *(
        SingleNode("Resize", [IMAGE, None, None, ints(2, 5, 4, 3)], {"mode": mode, "antialias": 1})
        for mode in ["linear", "cubic"]
    ),
    SingleNode("Resize", [IMAGE, reals(), reals(), ints(2, 5, 1, 30)], {"mode": "linear"}, opset=11),
    *(
        SingleNode("Resize", [numbers(1, 1, 20, 14), None, None, ints(1, 1, 6, 17)], {"nearest_mode": ties})
        for ties in ["round_prefer_floor", "round_prefer_ceil"]
    ),
    SingleNode("Resize", [IMAGE, None, reals(1, 2, 2, 2)]),
    SingleNode("Resize", [IMAGE.astype(np.uint8), None, reals(1, 1, 3, 2)]),
    SingleNode("Resize", [numbers(0, 2, 3, 3), None, reals(1, 1, 2, 2)]),
    SingleNode("Resize", [numbers(1, 1, 3, 4, 5), None, reals(1, 1, 2, 2, 2)], {"mode": "linear"}),
    SingleNode("Resize", [IMAGE, reals(1, 1, 0.6, 1.7)], opset=10),
    SingleNode("Upsample", [IMAGE, reals(1, 1, 2, 1.5)], {"mode": "linear"}, opset=9),
    SingleNode("Upsample", [IMAGE], {"scales": [1.0, 1.0, 2.0, 3.0]}, opset=7),
    *(
        SingleNode("GridSample", [IMAGE, GRID], {"mode": mode, "padding_mode": pad, "align_corners": align})
        for mode in ["nearest", "linear", "cubic"]
        for pad in ["zeros", "border", "reflection"]
        for align in [0, 1]
    ),
    SingleNode("GridSample", [IMAGE, GRID], {"mode": "bilinear"}, opset=16),
    *(
        SingleNode(
            "RoiAlign",
            [IMAGE, REGIONS, ints(1, 0, 1, 1)],
            {"output_height": 3, "output_width": 2, "spatial_scale": 0.5, **more},
            opset,
        )
        for opset in [10, 16]
        for more in [{}, {"sampling_ratio": 2}, {"mode": "max", "sampling_ratio": 1}]
    ),
    SingleNode("MaxRoiPool", [IMAGE, np.insert(REGIONS, 0, 1, axis=1)], {"pooled_shape": [2, 3]}),
    SingleNode("NonMaxSuppression", [BOXES, SCORES, ints(2**63 - 1), reals(0.3)]),
    SingleNode("NonMaxSuppression", [BOXES, SCORES, ints(20), reals(0.1), reals(30)]),
    SingleNode("NonMaxSuppression", [BOXES, SCORES, ints(5), reals(0.5), reals(99)]),
]


@pytest.mark.parametrize("node", VALID, ids=str)
def test_it_matches_onnxruntime(commands, node):
    # onnxruntime refuses a Resize whose list of sizes has an unknown length.
    model, inputs = node.model("static")
    node.check(commands, Oracle(model).run(inputs))


def test_points_that_are_no_numbers_lie_outside(commands):
    grid = reals([[[np.nan, 0], [np.inf, 0], [0, -1e30]]])
    SingleNode("GridSample", [IMAGE[:1], grid]).check(commands, [np.zeros((1, 5, 1, 3), np.float32)])
    regions = reals([np.nan, 0, 1, 1], [1e30, 1e30, np.inf, np.inf])
    SingleNode("RoiAlign", [IMAGE, regions, ints(0, 0)]).check(commands, [np.zeros((2, 5, 1, 1), np.float32)])


@pytest.mark.parametrize(
    ("node", "cause"),
    [
        (SingleNode("Resize", [IMAGE, None, reals(2, 2)]), "2 scales or sizes for 4 axes"),
        (SingleNode("Resize", [IMAGE, None, reals(1, 1, 0, 2)]), "a scale is 0"),
        (SingleNode("Resize", [IMAGE, None, reals(1, 1, 2, 2), ints(2, 5, 4, 4)]), "either scales or sizes"),
        (SingleNode("Resize", [numbers(2, 0), None, None, ints(2, 3)]), "an empty axis cannot grow"),
        (SingleNode("GridSample", [IMAGE, numbers(2, 3, 3, 3)]), "3 coordinates a point"),
        (SingleNode("RoiAlign", [IMAGE, REGIONS, ints(0, 1, 2, 0)]), "lies in image 2"),
        (SingleNode("NonMaxSuppression", [BOXES, SCORES, ints(3), reals(1.5)]), "iou_threshold is 1.5"),
    ],
    ids=str,
)
def test_it_is_refused(commands, node, cause):
    for message in node.refusals(commands):
        assert cause in message
