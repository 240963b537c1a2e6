#pragma once

#include <cstddef>

#include "kernels/matrix.h"
#include "kernels/window/window.h"

namespace onnxplan::kernels {

// A convolution of stride 1 with fewer products. Along one axis, six products give four outputs of three
// taps, or two outputs of five. The window is 3x3, 5x5, 1x3 or 1x5.
//
// The smaller F(2, 3) would not pay even on a 7x7 image, with 256 products for each weight against 144.
//
// Weights are transformed as they are used, from the same panels. Stored transformed, they would take four
// times the memory, and could not be read where they are mapped.
//
// The transforms spread rounding, NaN and infinity over a tile. One that has such an input, or whose windows
// differ widely in magnitude, is summed the direct way.
struct Winograd {
  // Of one tile, along an axis with this many taps.
  static constexpr size_t points(size_t taps) { return taps == 1 ? 1 : 6; }
  static constexpr size_t outputs(size_t taps) { return points(taps) + 1 - taps; }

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
  float* scratch = nullptr;  // FloatKernels::winograd_scratch floats, for this job or one of more tiles.
};

}  // namespace onnxplan::kernels
