#pragma once

#include "runtime/tensor/tensor_type.h"

namespace onnxplan {

// Fails on a negative size, and on a shape past Limits::rank or Limits::tensor_bytes.
void check_size(const TensorType& type, const Limits& limits);

}  // namespace onnxplan
