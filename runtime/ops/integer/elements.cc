#include "runtime/ops/integer/elements.h"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "runtime/ops/integer/byte_operands.h"
#include "runtime/tensor/strides.h"

namespace onnxplan::ops {

using kernels::BinaryFunction;

void FromFloat::infer(Operands in, Results out) const {
  out[0] = byte_type(output);
  require_element(in[0], ElementType::kF32, "the input");
  out[0].shape = in[0].type().shape;
}

void FromFloat::run(Inputs in, Outputs out, Scratch& /*scratch*/) const {
  size_t index = 0;
  for (const float x : in[0].view<float>()) store_byte(out[0], index++, output.round(x / output.scale));
}

void ToFloat::infer(Operands in, Results out) const {
  out[0] = {ElementType::kF32, in[0].type().shape};
  require(is_byte(in[0].element()) || in[0].element() == ElementType::kI32,
          "the input is {}, expected u8, i8 or i32", in[0].element());
  require_fitting_channels(in[0], "the input");
}

void ToFloat::run(Inputs in, Outputs out, Scratch& scratch) const {
  const std::span<const double> steps = centered(in[0], scratch).view<double>();
  const std::span<float> y = out[0].mutable_view<float>();
  const size_t length = y.size() / in[0].quantization->entries().size();
  for (size_t index = 0; index < y.size(); ++index) {
    y[index] = static_cast<float>(steps[index]) * in[0].quantization->at(index / length).scale;
  }
}

void Requantize::infer(Operands in, Results out) const {
  out[0] = byte_type(output);
  require_bytes(in[0], "the input");
  out[0].shape = in[0].type().shape;
}

void Requantize::run(Inputs in, Outputs out, Scratch& scratch) const {
  const float multiplier = output.multiplier(in[0].quantization->scale());
  size_t index = 0;
  for (const double steps : centered(in[0], scratch).view<double>()) {
    store_byte(out[0], index++, output.requantize(whole(steps), multiplier));
  }
}

void Reinterpret::attributes(Fields& field) {
  field.real("scale", scale);
  field.integer("zero_point", zero_point);
}

void Reinterpret::infer(Operands in, Results out) const {
  out[0] = byte_type({in[0].element(), scale, zero_point});
  out[0].shape = in[0].type().shape;
}

void Reinterpret::run(Inputs in, Outputs out, Scratch& /*scratch*/) const {
  std::memcpy(out[0].mutable_address(), in[0].data, in[0].bytes());
}

void Lookup::infer(Operands in, Results out) const {
  out[0] = {in[1].element(), in[0].type().shape, in[1].type().quantization};
  require_bytes(in[0], "the input");
  require_bytes(in[1], "the table");
  require(in[1].size() == 256, "the table has {} entries, expected 256", in[1].size());
}

void Lookup::run(Inputs in, Outputs out, Scratch& /*scratch*/) const {
  const std::span<const uint8_t> table = in[1].view<uint8_t>();
  size_t index = 0;
  for (const uint8_t x : in[0].view<uint8_t>()) store_byte(out[0], index++, table[x]);
}

void IntegerBinary::attributes(Fields& field) {
  field.choice("function", function, {"Add", "Sub", "Mul"});
  output.attributes(field);
}

std::string_view IntegerBinary::label() const {
  if (function == BinaryFunction::kMul) return "IntegerMul";
  return function == BinaryFunction::kAdd ? "IntegerAdd" : "IntegerSub";
}

void IntegerBinary::infer(Operands in, Results out) const {
  out[0] = byte_type(output);
  require(function <= BinaryFunction::kMul, "only Add, Sub and Mul have an integer form");
  require_bytes(in[0], "the left side");
  require_bytes(in[1], "the right side");
  out[0].shape = broadcast(in[0].dims(), in[1].dims());
}

IntegerBinary::Terms IntegerBinary::terms(float a_scale, float b_scale) const {
  if (function == BinaryFunction::kMul) return {.multiplier = output.multiplier(a_scale * b_scale)};
  constexpr float kWhole = 1 << 20;
  const float coarser = std::max(a_scale, b_scale);
  const auto weight = [&](float scale) { return static_cast<int32_t>(std::rint(scale / coarser * kWhole)); };
  return {.a = weight(a_scale),
          .b = function == BinaryFunction::kSub ? -weight(b_scale) : weight(b_scale),
          .multiplier = output.multiplier(coarser) / kWhole};
}

void IntegerBinary::run(Inputs in, Outputs out, Scratch& scratch) const {
  const Terms weights = terms(in[0].quantization->scale(), in[1].quantization->scale());
  const std::span<const double> lhs = centered(in[0], scratch).view<double>();
  const std::span<const double> rhs = centered(in[1], scratch).view<double>();
  const Strides lhs_strides = broadcast_strides(in[0].extents, out[0].extents);
  const Strides rhs_strides = broadcast_strides(in[1].extents, out[0].extents);
  size_t position = 0;
  for_each_index(out[0].extents, [&](const Index& index) {
    const auto a = static_cast<int32_t>(lhs[offset_of(index, lhs_strides)]);
    const auto b = static_cast<int32_t>(rhs[offset_of(index, rhs_strides)]);
    const int32_t sum = function == BinaryFunction::kMul ? a * b : a * weights.a + b * weights.b;
    store_byte(out[0], position++, output.requantize(sum, weights.multiplier));
  });
}

}  // namespace onnxplan::ops
