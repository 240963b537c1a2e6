#pragma once

#include <cstddef>

#include "kernels/matrix.h"

namespace onnxplan::kernels {

// A window sliding along one axis: tap t of output o reads input o * stride + t * dilation - pad.
struct WindowAxis {
  size_t input = 1;
  size_t output = 1;
  size_t taps = 1;
  size_t stride = 1;
  size_t dilation = 1;
  size_t pad = 0;
};

// Images of fewer than three axes leave the first ones alone. Pixels are numbered across, then down, then in
// depth, then through the batch, and taps likewise.
struct Window {
  WindowAxis depth;
  WindowAxis height;
  WindowAxis width;
};

size_t tap_count(const Window& window);

// The input that a tap reads. One before the image wraps round, and so compares like one after it.
size_t tapped_input(const WindowAxis& axis, size_t output, size_t tap);

// Fills `table`, [taps][pixels], with the input pixel that each tap of a run of output pixels reads, or with
// `padding` where it falls outside the image.
void fill_row_table(const Window& window, Source in, const float* padding, size_t first_pixel, size_t pixels,
                    const float** table);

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

  Source in;                     // The first pixel of input row `first_input_row`.
  size_t first_input_row = 0;    // Rows above it are not read.
  const float* zeros = nullptr;  // `channels` of them.
  const float* panels = nullptr;
  const float* bias = nullptr;
  Activation activation;
  Destination out;  // The first pixel of row `first_row`.
};

}  // namespace onnxplan::kernels
