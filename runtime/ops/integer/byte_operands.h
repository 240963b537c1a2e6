#pragma once

#include "runtime/ops/integer/requantization.h"

// How the integer operators' shape rules and reference kernels read their inputs. Doubles hold every sum
// exactly, so the reference kernels leave the indexing to their float forms.
namespace onnxplan::ops {

// Fails unless the operand is u8 or i8, and quantized per tensor.
void require_bytes(const Operand& operand, std::string_view what);
// Fails if it is quantized per channel, but for another number of channels.
void require_fitting_channels(const Operand& operand, std::string_view what);
// The output's type, for operators that give only bytes.
TensorType byte_type(const IntegerOutput& output);

// The operand's type with f64 elements, for a float form's shape rule.
inline TensorType as_doubles(const Operand& operand) { return {ElementType::kF64, operand.type().shape}; }

MutableTensor take_doubles(const Extents& extents, Scratch& scratch);
// x - zero_point, as doubles. With no zero point given, that of each of x's channels.
MutableTensor centered(const Tensor& x, int32_t zero_point, Scratch& scratch);
MutableTensor centered(const Tensor& x, Scratch& scratch);

inline int64_t whole(double sum) { return static_cast<int64_t>(sum); }

// Stores a u8, or an i8 by its bits.
inline void store_byte(const MutableTensor& y, size_t index, int32_t value) {
  static_cast<uint8_t*>(const_cast<void*>(y.data))[index] = static_cast<uint8_t>(value);
}

}  // namespace onnxplan::ops
