#pragma once

#include <cstddef>

#include "kernels/byte_matrix.h"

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
void fill_row_table(const Window& window, ByteSource in, const uint8_t* padding, size_t first_pixel,
                    size_t pixels, const uint8_t** table);

}  // namespace onnxplan::kernels
