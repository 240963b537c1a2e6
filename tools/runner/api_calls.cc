#include "tools/runner/api_calls.h"

namespace onnxplan::tools {

void check(onnxplan_status status) {
  if (status != ONNXPLAN_OK) invalid("{}", onnxplan_last_error());
}

TensorType type_of(const onnxplan_port& port) {
  TensorType type{static_cast<ElementType>(port.type)};
  if (port.flags & ONNXPLAN_PORT_QUANTIZED) type.quantization = Affine{port.scale, port.zero_point};
  if (port.rank == ONNXPLAN_DYNAMIC) return type;
  type.shape.emplace();
  for (const int64_t size : std::span(port.shape, port.rank))
    type.shape->push_back(size == ONNXPLAN_DYNAMIC ? Dim::unknown() : Dim(size));
  return type;
}

}  // namespace onnxplan::tools
