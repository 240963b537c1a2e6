#include "runtime/ops/indexing/gather.h"

#include <cstring>

#include "runtime/ops/indexing/indices.h"
#include "runtime/tensor/strides.h"

namespace onnxplan::ops {

void Gather::attributes(Fields& field) { field.integer("axis", axis); }

void Gather::infer(Operands in, Results out) const {
  require_integer(in[1], "the indices");
  const Shape& x = in[0].dims();
  const size_t along = normalize_axis(axis, x.size());
  Shape shape = x.slice(0, along);
  shape.append(in[1].dims());
  shape.append(x.slice(along + 1, x.size()));
  out[0].shape = shape;
}

void Gather::run(Inputs in, Outputs out, Scratch& scratch) const {
  const Tensor& x = in[0];
  const auto [outer, length, inner] = split_at(x.extents, normalize_axis(axis, x.rank()));
  const std::span<const int64_t> positions = checked_indices(in[1], length, scratch);
  const size_t slice_bytes = inner * size_of(x.element);
  std::byte* next = out[0].mutable_address();
  for (int64_t row = 0; row < outer; ++row) {
    for (const int64_t position : positions) {
      std::memcpy(next, x.address((row * length + position) * inner), slice_bytes);
      next += slice_bytes;
    }
  }
}

}  // namespace onnxplan::ops
