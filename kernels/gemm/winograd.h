#pragma once

#include <cstddef>

#include "kernels/matrix.h"
#include "kernels/window/window.h"

namespace onnxplan::kernels {

// A 3x3 convolution of stride 1 as F(4x4, 3x3): 36 products give 16 pixels, where the direct way takes 144.
// Weights are transformed as they are used, from the same panels, so it costs no memory and no start-up time.
// A NaN or an infinity in the input reaches its whole tile.
struct Winograd {
  static constexpr size_t kTileSide = 4;
  static constexpr size_t kPoints = 36;

  WindowAxis height;
  WindowAxis width;
  size_t inputs = 0;
  size_t columns = 0;

  // Tiles are numbered across, then down, then through the batch.
  size_t first_tile = 0;
  size_t tiles = 0;

  Source in;
  const float* zeros = nullptr;  // `inputs` of them.
  const float* panels = nullptr;
  Epilogue epilogue;
  Destination out;
  float* scratch = nullptr;  // FloatKernels::winograd_scratch floats, for these tiles or more.
};

}  // namespace onnxplan::kernels
