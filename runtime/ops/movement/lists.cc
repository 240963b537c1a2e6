#include "runtime/ops/movement/lists.h"

namespace onnxplan::ops {

size_t list_length(const Operand& list, std::string_view what) {
  require_integer(list, what);
  require(list.rank() <= 1, "{} is {}, expected a list", what, list.type());
  return list.size();
}

std::optional<Tensor> known_list(const Operand& list, std::string_view what) {
  require_integer(list, what);
  if (!list.type().is_static()) return std::nullopt;
  if (list_length(list, what) == 0) return Tensor{list.element(), {0}};
  return list.known();
}

Shape listed_shape(const Operand& list, std::string_view what) {
  Shape shape(list_length(list, what));
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    shape[axis] = list.entry(axis);
    require(!below(shape[axis], 0), "{} holds {}, expected 0 or more", what, shape[axis]);
  }
  return shape;
}

PerAxis<size_t> listed_axes(const Tensor* list, size_t count, size_t rank) {
  require(count <= rank, "{} axes are given, and the input has only {}", count, rank);
  if (list) require(list->size() == count, "{} axes are listed, expected {}", list->size(), count);
  PerAxis<size_t> axes;
  PerAxis<bool> seen(rank);
  for (size_t at = 0; at < count; ++at) {
    const size_t axis = list ? normalize_axis(list->get<int64_t>(at), rank) : at;
    require(!seen[axis], "axis {} is listed twice", axis);
    seen[axis] = true;
    axes.push_back(axis);
  }
  return axes;
}

AxisMap along_listed_axes(Operands in, size_t list_input, size_t count) {
  const Tensor list = in[list_input].present() ? in[list_input].tensor() : Tensor{};
  const size_t rank = in[0].rank();
  return AxisMap::along(listed_axes(in[list_input].present() ? &list : nullptr, count, rank), list_input,
                        rank);
}

PerAxis<bool> marked_axes(const Tensor& list, size_t rank) {
  PerAxis<bool> marked(rank);
  for (size_t at = 0; at < list.size(); ++at) marked[normalize_axis(list.get<int64_t>(at), rank)] = true;
  return marked;
}

void require_scalar(const Operand& operand, std::string_view what) {
  const TensorType& type = operand.type();
  require(!type.shape || !differ(element_count(*type.shape), 1), "{} is {}, expected a scalar", what, type);
}

}  // namespace onnxplan::ops
