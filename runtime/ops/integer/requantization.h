#pragma once

#include "runtime/ops/op.h"

// Every integer operator computes an exact integer, and then requantizes it once. Each header states its
// integer and its multiplier, and every kernel must give exactly those bytes. All float arithmetic named here
// is fp32, rounded to nearest even after each operation: nothing is contracted or reordered.
//
// An input's scale and zero point come from its type. Activations are u8 or i8, in any mixture, and are
// quantized per tensor. Below, sx and zx are the scale and zero point of x, and sy is the output's scale.
namespace onnxplan::ops {

// The attributes that give an integer operator's output its type and its range.
struct IntegerOutput {
  ElementType element = ElementType::kU8;  // Products may also give i32 or f32, and then ignore the rest.
  float scale = 1;
  int64_t zero_point = 0;
  // A fused Relu or Clip is a narrower clamp. Read these through lowest() and highest().
  int64_t low = INT8_MIN;
  int64_t high = UINT8_MAX;
  float negative_slope = 1;  // A fused LeakyRelu. It is finite, and not 0.

  void attributes(Fields& field);
  // For shape rules: the type without its shape. Fails on attributes that make no sense.
  TensorType type() const;

  Affine affine() const { return {scale, static_cast<int32_t>(zero_point)}; }
  int32_t lowest() const;
  int32_t highest() const;
  bool clamps() const { return lowest() != lowest_byte(element) || highest() != highest_byte(element); }

  // real / sy. It stops at the largest float, so that no product with it is NaN.
  float multiplier(float real) const;
  // clamp(round_half_even(steps) + zero_point, lowest(), highest()), with steps below 0 first multiplied by
  // negative_slope. NaN gives lowest().
  int32_t round(float steps) const;
  // The one requantization.
  int32_t requantize(int64_t sum, float multiplier) const {
    return round(static_cast<float>(sum) * multiplier);
  }
};

}  // namespace onnxplan::ops
