#pragma once

#include "runtime/base/scratch.h"
#include "runtime/tensor/tensor.h"

namespace onnxplan::ops {

// For each element, a number that sorts as the element does. NaN is the largest, and the two zeros are equal.
// That is a total order, which sorting needs in order to stay within bounds.
std::span<uint64_t> order_keys(const Tensor& x, Scratch& scratch);

}  // namespace onnxplan::ops
