#include "runtime/cpu/float/float_call.h"

namespace onnxplan::cpu {

FloatCall::FloatCall(std::span<const PreparedStep> steps, std::string_view method, CpuContext& cpu)
    : Call(steps, std::string(method) + " " + kernels::float_kernels(cpu.isa).name), machine_(cpu) {}

bool is_float(const PreparedValue& value) { return value.element == ElementType::kF32 && value.size() != 0; }

bool is_float(const PreparedStep& step) {
  const auto fits = [](const PreparedValue* value) { return value == nullptr || is_float(*value); };
  return std::all_of(step.inputs.begin(), step.inputs.end(), fits) &&
         std::all_of(step.outputs.begin(), step.outputs.end(), fits);
}

bool has_kernel(const kernels::Activation& activation, const CpuContext& cpu) {
  return kernels::float_kernels(cpu.isa).has_unary(activation.function);
}

bool only_feeds(const PreparedValue& value, const PreparedStep& reader) {
  return reader.input(0) == &value && value.readers == 1 && !value.escapes;
}

Source source_of(const PreparedValue* value) {
  return value != nullptr ? Source{value->data<float>(), static_cast<size_t>(value->pitch)} : Source{};
}

Destination destination_of(const PreparedValue* value) {
  return {value->data<float>(), static_cast<size_t>(value->pitch)};
}

Extent extent_of(const PreparedValue& value) {
  const auto columns = static_cast<size_t>(value.row_length());
  return {value.size() / columns, columns};
}

kernels::Epilogue from(kernels::Epilogue epilogue, size_t row, size_t column) {
  if (epilogue.bias != nullptr) epilogue.bias += column;
  epilogue.residual = from(epilogue.residual, row, column);
  return epilogue;
}

const float* filled(Scratch& scratch, size_t count, float value) {
  const std::span<float> memory = scratch.take<float>(count);
  std::fill(memory.begin(), memory.end(), value);
  return memory.data();
}

}  // namespace onnxplan::cpu
