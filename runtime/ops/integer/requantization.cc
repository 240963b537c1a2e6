#include "runtime/ops/integer/requantization.h"

#include <algorithm>
#include <cfloat>
#include <cmath>

namespace onnxplan::ops {

void IntegerOutput::attributes(Fields& field) {
  field.element("output_type", element);
  field.real("output_scale", scale);
  field.integer("output_zero_point", zero_point);
  field.integer("output_low", low);
  field.integer("output_high", high);
  field.real("output_negative_slope", negative_slope);
}

TensorType IntegerOutput::type() const {
  if (element == ElementType::kI32 || element == ElementType::kF32) return {element};
  require(is_byte(element), "the output type is {}, expected u8 or i8", element);
  require(zero_point == affine().zero_point && is_valid(element, affine()),
          "{} cannot have the scale {} and the zero point {}", element, scale, zero_point);
  require(low <= high && low <= highest_byte(element) && high >= lowest_byte(element),
          "no {} lies between {} and {}", element, low, high);
  require(std::isnormal(negative_slope), "the negative slope is {}", negative_slope);
  return {.element = element, .quantization = affine()};
}

int32_t IntegerOutput::lowest() const {
  return static_cast<int32_t>(std::max<int64_t>(low, lowest_byte(element)));
}

int32_t IntegerOutput::highest() const {
  return static_cast<int32_t>(std::min<int64_t>(high, highest_byte(element)));
}

float IntegerOutput::multiplier(float real) const { return std::clamp(real / scale, -FLT_MAX, FLT_MAX); }

int32_t IntegerOutput::round(float steps) const {
  if (steps < 0) steps *= negative_slope;
  // Clamping first gives the same result, and keeps the conversion to an integer in range.
  const auto least = static_cast<float>(lowest() - zero_point);
  const auto most = static_cast<float>(highest() - zero_point);
  const float clamped = steps > least ? std::min(steps, most) : least;
  return static_cast<int32_t>(std::rint(clamped)) + affine().zero_point;
}

}  // namespace onnxplan::ops
