#pragma once

#include "kernels/matrix.h"

namespace onnxplan::kernels {

// Normalizes each row by its own mean and variance. The output may be the input.
struct RowNorm {
  Extent extent;
  Source in;
  Destination out;
  const float* scale = nullptr;  // One a column, or null; so is the bias.
  const float* bias = nullptr;
  float epsilon = 0;
  bool rms = false;  // Takes the mean to be 0.
};

}  // namespace onnxplan::kernels
