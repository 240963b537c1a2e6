#pragma once

#include "runtime/base/scratch.h"
#include "runtime/ops/operands.h"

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
// Fills y, which is not empty, with the slices of x at such positions.
void take_along(const Tensor& x, size_t axis, std::span<const int64_t> positions, const MutableTensor& y);

// Indices of x's rank that each name an element: its place along `axis`, with their own on the other axes.
void require_element_indices(const Operand& x, const Operand& indices, int64_t axis);
// Where those elements lie in x. There must be at least one.
std::span<int64_t> element_offsets(const Extents& x, const Tensor& indices, size_t axis, Scratch& scratch);

// The shape of all the slices of x that rows of indices name, after `batch_axes` axes that the two share.
Shape shape_of_slices(const Operand& x, const Operand& indices, int64_t batch_axes);
// Where each of those slices starts in x. They must hold at least one element.
std::span<int64_t> slice_offsets(const Extents& x, const Tensor& indices, size_t batch_axes,
                                 Scratch& scratch);

}  // namespace onnxplan::ops
