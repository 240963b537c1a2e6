#pragma once

#include "kernels/integer/integer_kernels.h"
#include "runtime/cpu/float/images.h"
#include "runtime/ops/integer/requantization.h"

namespace onnxplan::cpu {

using kernels::ByteDestination;
using kernels::ByteInput;
using kernels::ByteSource;

// Costs are counted in fp32 multiply-adds, of which one takes as long as about four of bytes.
inline constexpr double kByteProductCost = 0.25;
inline constexpr double kByteCost = kElementCost / 2;

// Where the 8-bit kernels run.
struct IntegerMachine {
  explicit IntegerMachine(CpuContext& cpu) : kernels(kernels::integer_kernels(cpu.isa)), pool(cpu.pool) {}

  const kernels::IntegerKernels& kernels;
  ThreadPool& pool;
};

// Its kernel's name is the method and the instruction set, such as "byte gemm vnni".
class IntegerCall : public Call {
 protected:
  IntegerCall(std::span<const PreparedStep> steps, std::string_view method, CpuContext& cpu);
  IntegerCall(const PreparedStep& step, std::string_view method, CpuContext& cpu)
      : IntegerCall({&step, 1}, method, cpu) {}

  IntegerMachine machine_;
};

// Whether a value is u8 or i8, has one scale, and is not empty.
bool has_bytes(const PreparedValue& value);
inline bool is_signed(const PreparedValue& value) { return value.element == ElementType::kI8; }

// A value as rows along its last axis. The output's elements may be of any size.
ByteInput byte_input_of(const PreparedValue& value);
ByteDestination byte_destination_of(const PreparedValue& value);
// With the zero point of a one-element input, if there is one.
ByteInput byte_input_of(const PreparedValue& value, const PreparedValue* zero_point);

inline ByteInput with_rows(ByteInput input, ByteSource rows) {
  return {rows, input.is_signed, input.zero_point};
}

// What gives an input the signedness that the products take.
inline uint8_t flip_for(const ByteInput& input, const kernels::IntegerKernels& kernels) {
  return input.is_signed == kernels.signed_rows ? 0 : kernels::kTopBit;
}

kernels::Rounding rounding_of(const ops::IntegerOutput& output);
uint8_t padding_of(const ByteInput& input);
const uint8_t* filled_bytes(Scratch& scratch, size_t count, uint8_t value);

}  // namespace onnxplan::cpu
