#include "runtime/cpu/integer/integer_call.h"

namespace onnxplan::cpu {

bool has_bytes(const PreparedValue& value) {
  return is_byte(value.element) && !value.quantization().is_per_channel() && value.size() != 0;
}

ByteInput meaning_of(const PreparedValue& value, const PreparedValue* zero_point) {
  ByteInput input{.is_signed = is_signed(value), .zero_point = value.quantization().zero_point()};
  if (zero_point != nullptr) {
    input.zero_point = input.is_signed ? int32_t{*zero_point->data<int8_t>()} : *zero_point->data<uint8_t>();
  }
  return input;
}

kernels::Rounding rounding_of(const ops::IntegerOutput& output) {
  if (!is_byte(output.element)) return {};
  return {output.affine().zero_point, output.lowest(), output.highest(), output.negative_slope};
}

uint8_t padding_of(const ByteInput& input) {
  return static_cast<uint8_t>(
      padding_byte(input.is_signed ? ElementType::kI8 : ElementType::kU8, input.zero_point));
}

}  // namespace onnxplan::cpu
