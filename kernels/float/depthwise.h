#pragma once

#include "kernels/window/window.h"

namespace onnxplan::kernels {

// A depthwise convolution of any window, over the pixels of a row table.
struct DepthwiseTaps {
  Extent extent;  // Output pixels and channels.
  size_t taps = 0;
  const float* const* row_table = nullptr;
  Destination out;

  const float* panels = nullptr;
  const float* bias = nullptr;
  Activation activation;

  // Where only some of the window's taps are summed: which they are, and how many the panels hold.
  const size_t* weight_taps = nullptr;
  size_t panel_taps = taps;
};

// Some output rows of one image's depthwise convolution, for the windows that
// FloatKernels::fits_depthwise_rows accepts. Neighbouring pixels share their loads.
struct DepthwiseRows {
  WindowAxis height;
  WindowAxis width;
  size_t channels = 0;
  size_t first_row = 0;
  size_t rows = 0;

  Source in;                     // The image's first pixel.
  const float* zeros = nullptr;  // `channels` of them.
  const float* panels = nullptr;
  const float* bias = nullptr;
  Activation activation;
  Destination out;  // The first pixel of row `first_row`.
};

}  // namespace onnxplan::kernels
