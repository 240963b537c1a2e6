#pragma once

#include "kernels/integer/tiles/product.h"

namespace onnxplan::kernels {

// A 3x3 convolution of stride 1 as F(4x4, 3x3) in whole numbers: 36 products of 16 bits give 16 pixels, where
// the direct way takes 144. It is exact, and transforms the plan's own panels as it uses them.
struct ByteWinograd {
  static constexpr size_t kTileSide = 4;
  static constexpr size_t kPoints = 36;
  // No sum of products may reach this, and no weight less its zero point may pass kLargestWeight.
  static constexpr size_t kSumLimit = size_t{1} << 29;
  static constexpr size_t kLargestWeight = 512;

  WindowAxis height;
  WindowAxis width;
  size_t inputs = 0;                 // A multiple of kQuad.
  size_t first_tile = 0;             // Tiles are numbered across, then down, then through the batch.
  const uint8_t* padding = nullptr;  // One pixel.
  uint8_t flip = 0;                  // Zero, or kTopBit to change the signedness.

  // Its rows count tiles, its `in` and `out` start at the first image, and its results are bytes. It has
  // row_factors but no row_sums, and as much scratch as IntegerKernels::winograd_scratch asks.
  ByteProduct product;
};

}  // namespace onnxplan::kernels
