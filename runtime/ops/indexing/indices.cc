#include "runtime/ops/indexing/indices.h"

#include <cstring>

#include "runtime/tensor/strides.h"

namespace onnxplan::ops {

void fail_index(int64_t index, int64_t length) {
  invalid("index {} is out of range for an axis of length {}", index, length);
}

std::span<int64_t> checked_indices(const Tensor& indices, int64_t length, Scratch& scratch) {
  const std::span<int64_t> positions = scratch.take<int64_t>(indices.size());
  if (!positions.empty()) indices.read(0, positions);
  for (int64_t& position : positions) position = checked_index(position, length);
  return positions;
}

void take_along(const Tensor& x, size_t axis, std::span<const int64_t> positions, const MutableTensor& y) {
  const auto [outer, length, inner] = split_at(x.extents, axis);
  const size_t slice_bytes = inner * size_of(x.element);
  std::byte* next = y.mutable_address();
  for (int64_t row = 0; row < outer; ++row) {
    for (const int64_t position : positions) {
      std::memcpy(next, x.address((row * length + position) * inner), slice_bytes);
      next += slice_bytes;
    }
  }
}

void require_element_indices(const Operand& x, const Operand& indices, int64_t axis) {
  require_integer(indices, "the indices");
  require_rank(indices, x.rank(), "the indices");
  const size_t along = normalize_axis(axis, x.rank());
  for (size_t at = 0; at < x.rank(); ++at) {
    require(at == along || !below(x.dims()[at], indices.dims()[at]),
            "the indices' shape {} exceeds the input's {} on axis {}", indices.dims(), x.dims(), at);
  }
}

std::span<int64_t> element_offsets(const Extents& x, const Tensor& indices, size_t axis, Scratch& scratch) {
  const std::span<int64_t> offsets = checked_indices(indices, x[axis], scratch);
  Strides strides = dense_strides(x);
  const int64_t along = strides[axis];
  strides[axis] = 0;

  Extents rows = indices.extents;
  rows.pop_back();
  int64_t* next = offsets.data();
  for_each_index(rows, [&](const Index& row) {
    const int64_t start = offset_of(row, strides);
    for (int64_t column = 0; column < indices.extents.back(); ++column, ++next) {
      *next = start + column * strides.back() + *next * along;
    }
  });
  return offsets;
}

Shape shape_of_slices(const Operand& x, const Operand& indices, int64_t batch_axes) {
  require_integer(indices, "the indices");
  require_min_rank(indices, 1, "the indices");
  const Shape& dims = x.dims();
  Shape shape = indices.dims();
  const auto depth = static_cast<size_t>(shape.back().number());
  shape.pop_back();

  const auto batch = static_cast<size_t>(batch_axes);
  require(batch <= shape.size() && batch <= dims.size(),
          "batch_dims is {}, which {} with indices {} cannot have", batch_axes, dims, indices.dims());
  require(depth <= dims.size() - batch, "each index names {} axes, and the input has {} to index", depth,
          dims.size() - batch);
  for (size_t axis = 0; axis < batch; ++axis) shape[axis] = unify(shape[axis], dims[axis], "the batch sizes");
  shape.append(dims.slice(batch + depth, dims.size()));
  return shape;
}

std::span<int64_t> slice_offsets(const Extents& x, const Tensor& indices, size_t batch_axes,
                                 Scratch& scratch) {
  const auto depth = static_cast<size_t>(indices.extents.back());
  const std::span<int64_t> rows = scratch.take<int64_t>(indices.size());
  if (!rows.empty()) indices.read(0, rows);

  const int64_t batches = element_count(x.slice(0, batch_axes));
  const int64_t per_batch = element_count(indices.extents.slice(batch_axes, indices.rank() - 1));
  const int64_t slice_size = element_count(x.slice(batch_axes + depth, x.size()));
  const std::span<int64_t> offsets = scratch.take<int64_t>(batches * per_batch);
  // Only an empty axis could let the others' product overflow, and no index fits it.
  for (size_t at = 0; at < depth; ++at) checked_index(rows[at], x[batch_axes + at]);
  for (int64_t batch = 0; batch < batches; ++batch) {
    for (int64_t row = batch * per_batch; row < (batch + 1) * per_batch; ++row) {
      int64_t slice = batch;
      for (size_t at = 0; at < depth; ++at) {
        const int64_t length = x[batch_axes + at];
        slice = slice * length + checked_index(rows[row * depth + at], length);
      }
      offsets[row] = slice * slice_size;
    }
  }
  return offsets;
}

}  // namespace onnxplan::ops
