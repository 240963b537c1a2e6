#include "runtime/plan/program.h"

namespace onnxplan {

kernels::PanelShape Packing::panel_shape(const Extents& weights) const {
  return {.groups = static_cast<size_t>(groups),
          .columns = static_cast<size_t>(weights[0] / groups),
          .inputs = static_cast<size_t>(weights[1]),
          .taps = static_cast<size_t>(element_count(weights.slice(2, weights.size())))};
}

size_t Packing::stored_bytes(ElementType element, const Extents& extents) const {
  if (is_plain()) return byte_size(element, extents);
  require(groups > 0 && extents.size() >= 2 && extents[0] % groups == 0,
          "weights of shape {} cannot be packed in {} groups", extents, groups);
  Extents padded = extents;
  const auto width = static_cast<int64_t>(kernels::kPanelWidth);
  padded[0] = (ceil_divide(extents[0] / groups, width) * width * groups).number();
  return byte_size(element, padded);
}

Packing packing_for(const Extents& weights, int64_t groups) {
  const bool depthwise = weights[1] == 1 && weights[0] == groups;
  return {.groups = depthwise ? 1 : groups};
}

std::string describe(const Op& op, std::string_view name) {
  return name.empty() ? std::string(op.label()) : text("{} '{}'", op.label(), name);
}

}  // namespace onnxplan
