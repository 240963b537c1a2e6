#pragma once

#include "kernels/byte_matrix.h"

namespace onnxplan::kernels {

// One side of a function of two.
struct ByteOperand {
  ByteInput input;
  bool one_per_row = false;  // One byte stands for all the columns of its row.
  int32_t weight = 1;        // In a sum. At most 2^20 either way.
};

// round(float(a * a.weight + b * b.weight) * scale), or round(float(a * b) * scale).
struct ByteBinary {
  Extent extent;
  bool multiplies = false;
  ByteOperand a;
  ByteOperand b;
  float scale = 1;
  Rounding rounding;
  ByteDestination out;
};

// Along each row, power = powers[the largest x - x], and the result is round(float(power) * scale), where
// scale = (1 / float(the powers' sum)) / output_scale, or the largest float if that is less.
struct ByteSoftmax {
  Extent extent;
  ByteInput in;
  const int32_t* powers = nullptr;  // 256 of them.
  float output_scale = 1;
  Rounding rounding;
  ByteDestination out;
};

struct FloatRange {
  float low = 0;
  float high = 0;
};

}  // namespace onnxplan::kernels
