#pragma once

#include <string>

#include "runtime/tensor/tensor.h"

namespace onnxplan::tools {

// How far a tensor is from the one that was expected. NaN equals NaN, and an infinity itself; where only one
// side has either, the error is infinite.
struct Difference {
  double largest_error = 0;
  double largest_value = 0;  // Among the finite ones that were expected.
  double decibels = 0;       // The signal-to-noise ratio, which is infinite if there is no error.
  size_t outliers = 0;       // The elements that are past the tolerance.
};

// An element may be off by the sum of these.
struct Tolerance {
  double of_itself = 0;
  double of_largest = 0;
  double absolute = 0;
};

// The tensors have the same number of elements, of any types.
Difference measure_difference(const Tensor& actual, const Tensor& expected, const Tolerance& tolerance = {});

// "41.5", or "exact".
std::string decibel_cell(double decibels);

}  // namespace onnxplan::tools
