#include "runtime/cpu/integer/integer_call.h"

namespace onnxplan::cpu {

IntegerCall::IntegerCall(std::span<const PreparedStep> steps, std::string_view method, CpuContext& cpu)
    : Call(steps, text("byte {} {}", method, kernels::integer_kernels(cpu.isa).name)), machine_(cpu) {}

bool has_bytes(const PreparedValue& value) {
  return is_byte(value.element) && !value.quantization().is_per_channel() && value.size() != 0;
}

ByteInput byte_input_of(const PreparedValue& value) {
  return {{value.data<uint8_t>(), static_cast<size_t>(value.pitch)},
          is_signed(value),
          value.quantization().zero_point()};
}

ByteInput byte_input_of(const PreparedValue& value, const PreparedValue* zero_point) {
  ByteInput input = byte_input_of(value);
  if (zero_point != nullptr) {
    input.zero_point = input.is_signed ? int32_t{*zero_point->data<int8_t>()} : *zero_point->data<uint8_t>();
  }
  return input;
}

ByteDestination byte_destination_of(const PreparedValue& value) {
  return {value.data<uint8_t>(), static_cast<size_t>(value.pitch) * size_of(value.element)};
}

kernels::Rounding rounding_of(const ops::IntegerOutput& output) {
  if (!is_byte(output.element)) return {};
  return {output.affine().zero_point, output.lowest(), output.highest(), output.negative_slope};
}

uint8_t padding_of(const ByteInput& input) {
  return static_cast<uint8_t>(
      padding_byte(input.is_signed ? ElementType::kI8 : ElementType::kU8, input.zero_point));
}

const uint8_t* filled_bytes(Scratch& scratch, size_t count, uint8_t value) {
  const std::span<uint8_t> memory = scratch.take<uint8_t>(count);
  std::fill(memory.begin(), memory.end(), value);
  return memory.data();
}

}  // namespace onnxplan::cpu
