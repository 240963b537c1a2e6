#include "runtime/ops/movement/transpose.h"

#include "runtime/ops/movement/lists.h"
#include "runtime/tensor/strides.h"

namespace onnxplan::ops {

void Transpose::attributes(Fields& field) { field.integers("perm", perm); }

PerAxis<int64_t> Transpose::permutation(size_t rank) const {
  require(perm.empty() || perm.size() == rank, "perm lists {} axes, and the input has {}", perm.size(), rank);
  PerAxis<int64_t> order;
  PerAxis<bool> seen(rank);
  for (size_t at = 0; at < rank; ++at) {
    const size_t axis = perm.empty() ? rank - 1 - at : normalize_axis(perm[at], rank);
    require(!seen[axis], "perm lists axis {} twice", axis);
    seen[axis] = true;
    order.push_back(static_cast<int64_t>(axis));
  }
  return order;
}

void Transpose::infer(Operands in, Results out) const {
  if (!perm.empty()) out[0].shape = unknown_sizes(perm.size());
  const Shape& x = in[0].dims();
  Shape shape;
  for (const int64_t axis : permutation(x.size())) shape.push_back(x[axis]);
  out[0].shape = shape;
}

void Transpose::run(Inputs in, Outputs out, Scratch&) const {
  const Strides dense = dense_strides(in[0].extents);
  Strides strides;
  for (const int64_t axis : permutation(dense.size())) strides.push_back(dense[axis]);
  copy_strided(size_of(out[0].element), out[0].extents, in[0].data, strides, out[0].mutable_address(),
               dense_strides(out[0].extents));
}

void Expand::infer(Operands in, Results out) const {
  const Shape target = listed_shape(in[1], "the shape");
  out[0].shape = broadcast(in[0].dims(), target);
}

void Expand::run(Inputs in, Outputs out, Scratch&) const {
  const Extents& extents = out[0].extents;
  copy_strided(size_of(out[0].element), extents, in[0].data, broadcast_strides(in[0].extents, extents),
               out[0].mutable_address(), dense_strides(extents));
}

AxisMap Transpose::map_axes(Operands in) const {
  AxisMap map;
  for (const int64_t axis : permutation(in[0].rank()))
    map.axes.push_back({axis == std::ssize(map.axes) ? AxisMap::Use::kSlides : AxisMap::Use::kWhole});
  return map;
}

}  // namespace onnxplan::ops
