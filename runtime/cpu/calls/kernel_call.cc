#include "runtime/cpu/calls/kernel_call.h"

namespace onnxplan::cpu {

std::string kernel_name(ElementType type, std::string_view method, const CpuContext& cpu) {
  if (type == ElementType::kF16) return text("half {}", method);
  return size_of(type) == 1 ? text("byte {} {}", method, cpu.bytes->name)
                            : text("{} {}", method, cpu.floats.name);
}

bool holds(ElementType type, const PreparedValue& value) {
  return value.element == type && value.size() != 0;
}

bool holds(ElementType type, const PreparedStep& step) {
  const auto fits = [&](const PreparedValue* value) { return value == nullptr || holds(type, *value); };
  return std::ranges::all_of(step.inputs, fits) && std::ranges::all_of(step.outputs, fits);
}

}  // namespace onnxplan::cpu
