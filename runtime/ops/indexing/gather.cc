#include "runtime/ops/indexing/gather.h"

#include <cstring>

#include "runtime/ops/indexing/indices.h"

namespace onnxplan::ops {
namespace {

void copy_slices(const Tensor& x, std::span<const int64_t> offsets, const MutableTensor& y) {
  const size_t bytes = y.bytes() / offsets.size();
  std::byte* next = y.mutable_address();
  for (const int64_t offset : offsets) {
    std::memcpy(next, x.address(offset), bytes);
    next += bytes;
  }
}

}  // namespace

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
  const size_t along = normalize_axis(axis, in[0].rank());
  take_along(in[0], along, checked_indices(in[1], in[0].extents[along], scratch), out[0]);
}

void GatherElements::attributes(Fields& field) { field.integer("axis", axis); }

void GatherElements::infer(Operands in, Results out) const {
  out[0].shape = in[1].dims();
  require_element_indices(in[0], in[1], axis);
}

void GatherElements::run(Inputs in, Outputs out, Scratch& scratch) const {
  const size_t along = normalize_axis(axis, in[0].rank());
  copy_slices(in[0], element_offsets(in[0].extents, in[1], along, scratch), out[0]);
}

void GatherND::attributes(Fields& field) { field.integer("batch_dims", batch_dims); }

void GatherND::infer(Operands in, Results out) const {
  out[0].shape = shape_of_slices(in[0], in[1], batch_dims);
}

void GatherND::run(Inputs in, Outputs out, Scratch& scratch) const {
  copy_slices(in[0], slice_offsets(in[0].extents, in[1], batch_dims, scratch), out[0]);
}

AxisMap Gather::map_axes(Operands in) const {
  if (in[1].rank() > 1) return {};
  return AxisMap::along(axis, in[0].rank(),
                        in[1].rank() == 0 ? AxisMap::Use::kRemoved : AxisMap::Use::kWhole);
}

}  // namespace onnxplan::ops
