#pragma once

#include "runtime/ops/op.h"

// Inputs that are parameters: scalars, and short lists of integers such as shapes, axes, bounds and pads.
namespace onnxplan::ops {

// Checks that `list` is one, and throws Unresolved if its length is not known. A scalar counts as a list.
size_t list_length(const Operand& list, std::string_view what);

// The elements, if they are known. Those of an empty list always are.
std::optional<Tensor> known_list(const Operand& list, std::string_view what);

// The shape that a list spells, as far as it is known. Fails on a negative size.
Shape listed_shape(const Operand& list, std::string_view what);

// The axes in the list's order, counted from the front. Without a list, the first `count`. Fails unless there
// are `count` of them, all different.
PerAxis<size_t> listed_axes(const Tensor* list, size_t count, size_t rank);

// For an operator that works along the axes which one of its inputs lists, or without it the first `count`.
AxisMap along_listed_axes(Operands in, size_t list_input, size_t count);
// For each axis, whether the list names it, once or more.
PerAxis<bool> marked_axes(const Tensor& list, size_t rank);

// Fails if the input provably has more or fewer elements than one. Exporters also write a scalar as [1].
void require_scalar(const Operand& operand, std::string_view what);

inline Shape unknown_sizes(size_t rank) { return Shape(rank, Dim::unknown()); }

}  // namespace onnxplan::ops
