#pragma once

#include "kernels/matrix.h"

namespace onnxplan::kernels {

// Makes each output row a weighted sum of some input rows.
struct Blend {
  Extent extent;  // The output's.
  size_t taps = 0;
  const size_t* sources = nullptr;  // [rows][taps], as are the weights.
  const float* weights = nullptr;
  Source in;
  Destination out;
};

}  // namespace onnxplan::kernels
