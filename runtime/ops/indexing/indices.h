#pragma once

#include "runtime/base/scratch.h"
#include "runtime/tensor/tensor.h"

// Indices arrive as data, so no shape rule can vouch for them: kernels check them as they run.
namespace onnxplan::ops {

[[noreturn]] void fail_index(int64_t index, int64_t length);

// Counts a negative index from the end. Fails unless it is in [-length, length).
inline int64_t checked_index(int64_t index, int64_t length) {
  if (index < -length || index >= length) fail_index(index, length);
  return index < 0 ? index + length : index;
}

// The same for a tensor of indices into one axis.
std::span<int64_t> checked_indices(const Tensor& indices, int64_t length, Scratch& scratch);

}  // namespace onnxplan::ops
