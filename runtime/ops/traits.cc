#include "runtime/ops/traits.h"

#include "runtime/tensor/tensor_type.h"

namespace onnxplan {

AxisMap AxisMap::along(int64_t axis, size_t rank, Use use) {
  AxisMap map = apart(rank);
  map.axes[normalize_axis(axis, rank)].use = use;
  return map;
}

AxisMap AxisMap::along(const PerAxis<size_t>& listed, size_t list_input, size_t rank, Use use) {
  AxisMap map{.axes = PerAxis<Axis>(rank), .in_any_order = true, .list_input = list_input, .listed = listed};
  for (const size_t axis : listed) map.axes[axis].use = use;
  return map;
}

bool move_axis(int64_t& axis, const Permutation& perm) {
  axis = perm[normalize_axis(axis, perm.size())];
  return true;
}

}  // namespace onnxplan
