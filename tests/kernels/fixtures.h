#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "kernels/float/float_kernels.h"
#include "tests/kernels/fenced_bytes.h"

namespace onnxplan::kernels::test {

// One table for each instruction set that this processor has.
std::vector<const FloatKernels*> runnable_kernels();

// A matrix whose last number lies just before an unmapped page. It starts as NaN, and so do the gaps between
// its rows, which spoils any sum that reads one.
class FencedMatrix {
 public:
  FencedMatrix(size_t rows, size_t columns, size_t gap = 0);

  // Sums of small whole numbers are exact in any order, fused or not, so a mismatch is an indexing bug.
  void fill_whole(uint32_t seed);
  void fill_real(uint32_t seed, float magnitude);

  Extent extent() const { return extent_; }
  float* data() const { return data_; }
  float& at(size_t row, size_t column) const { return data_[row * pitch_ + column]; }
  Source source() const { return {data_, pitch_}; }
  Destination destination() const { return {data_, pitch_}; }

  std::vector<float> values() const;
  bool gaps_untouched() const;

 private:
  Extent extent_;
  size_t pitch_;
  FencedBytes memory_;
  float* data_;
};

// Whole-number weights [columns, inputs, taps], plain and packed.
struct Weights {
  Weights(size_t columns, size_t inputs, size_t taps);

  FencedMatrix plain;
  FencedMatrix panels;
  FencedMatrix bias;
};

// Relu, Clip, Abs or the identity, written plainly.
float activate(const Activation& activation, float x);
// Cycles through none, the two clamps, and one that takes a second pass.
Activation some_activation(size_t index);

// Pads of `pad` on both sides.
WindowAxis window_axis(size_t input, size_t taps, size_t stride, size_t pad, size_t dilation = 1);
size_t input_pixels(const Window& window);
size_t output_pixels(const Window& window);
// The input pixel that a tap of an output pixel reads, or -1 for padding.
long tapped_pixel(const Window& window, size_t pixel, size_t tap);

}  // namespace onnxplan::kernels::test
