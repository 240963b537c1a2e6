#pragma once

#include "runtime/cpu/calls/kernel_call.h"
#include "runtime/ops/integer/requantization.h"

namespace onnxplan::cpu {

using kernels::ByteInput;

// Costs are counted in fp32 multiply-adds, of which one takes as long as about four of bytes.
inline constexpr double kByteProductCost = 0.25;
inline constexpr double kByteCost = kElementCost / 2;

// A call on the 8-bit kernels.
class IntegerCall : public Call {
 protected:
  IntegerCall(const PreparedStep& step, std::string_view method, CpuContext& cpu)
      : Call(step, kernel_name(ElementType::kU8, method, cpu)), kernels_(*cpu.bytes), pool_(cpu.pool) {}

  const kernels::IntegerKernels& kernels_;
  ThreadPool& pool_;
};

// Whether a value is u8 or i8, has one scale, and is not empty.
bool has_bytes(const PreparedValue& value);
inline bool is_signed(const PreparedValue& value) { return value.element == ElementType::kI8; }

// What a value's bytes mean, with the zero point of a one-element input if there is one. It has no rows.
ByteInput meaning_of(const PreparedValue& value, const PreparedValue* zero_point = nullptr);
inline ByteInput with_rows(ByteInput input, ByteSource rows) {
  return {rows, input.is_signed, input.zero_point};
}

// A value as rows along its last axis. The output's elements may be of any size.
inline ByteInput byte_input_of(const PreparedValue& value, const PreparedValue* zero_point = nullptr) {
  return with_rows(meaning_of(value, zero_point), Rows::of(&value).as<ByteSource>());
}
inline ByteDestination byte_destination_of(const PreparedValue& value) {
  return Rows::of(&value).as<ByteDestination>();
}

// What gives an input the signedness that the products take.
inline uint8_t flip_for(const ByteInput& input, const kernels::IntegerKernels& kernels) {
  return input.is_signed == kernels.signed_rows ? 0 : kernels::kTopBit;
}

kernels::Rounding rounding_of(const ops::IntegerOutput& output);
uint8_t padding_of(const ByteInput& input);

}  // namespace onnxplan::cpu
