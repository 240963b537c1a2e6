#include "runtime/plan/program.h"

#include "kernels/byte_panels.h"

namespace onnxplan {
namespace {

bool has_byte_panels(ElementType element) { return is_integer(element) && size_of(element) == 1; }

}  // namespace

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
  if (!has_byte_panels(element)) return byte_size(element, padded);
  // A column's sum takes as much room as one more quad.
  const auto quad = static_cast<int64_t>(kernels::kQuad);
  const int64_t quads = ceil_divide(element_count(extents.slice(1, extents.size())), quad).number();
  return byte_size(element, {padded[0], quads + 1, quad});
}

void Packing::pack(ElementType element, const Extents& extents, const void* plain, void* packed) const {
  if (has_byte_panels(element)) {
    kernels::pack_byte_panels(panel_shape(extents), !is_unsigned(element), plain, packed);
  } else {
    kernels::pack_panels(panel_shape(extents), size_of(element), plain, packed);
  }
}

void Packing::unpack(ElementType element, const Extents& extents, const void* packed, void* plain) const {
  if (has_byte_panels(element)) {
    kernels::unpack_byte_panels(panel_shape(extents), !is_unsigned(element), packed, plain);
  } else {
    kernels::unpack_panels(panel_shape(extents), size_of(element), packed, plain);
  }
}

Packing packing_for(const Extents& weights, int64_t groups) {
  const bool depthwise = weights[1] == 1 && weights[0] == groups;
  return {.groups = depthwise ? 1 : groups};
}

std::string describe(const Op& op, std::string_view name) {
  return name.empty() ? std::string(op.label()) : text("{} '{}'", op.label(), name);
}

}  // namespace onnxplan
