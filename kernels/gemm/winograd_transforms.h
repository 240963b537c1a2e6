#pragma once

// F(4, 3) and F(2, 5) along one axis, by evaluation at 0, +-kNear, +-kFar and infinity. These points round
// several times less than the usual 1 and 2. The weights' transform runs most often, so the divisors are in
// the output's.

#include "kernels/simd/vector.h"

namespace onnxplan::kernels::ONNXPLAN_ISA {

inline constexpr size_t kSide = 6;
inline constexpr float kNear = 0.625F;
inline constexpr float kFar = 1.5F;
inline constexpr float kNear2 = kNear * kNear;
inline constexpr float kFar2 = kFar * kFar;
inline constexpr float kPointAt[kSide - 1] = {0, kNear, -kNear, kFar, -kFar};

ONNXPLAN_INLINE inline void transform_input(const Vector (&x)[kSide], Vector (&to)[kSide]) {
  const Vector near_even = mul_add(x[2], -kFar2, x[4]);
  const Vector near_odd = mul_add(x[1], -kFar2, x[3]);
  const Vector far_even = mul_add(x[2], -kNear2, x[4]);
  const Vector far_odd = mul_add(x[1], -kNear2, x[3]);
  to[0] = mul_add(mul_add(x[0], -kFar2, x[2]), -kNear2, near_even);
  to[1] = mul_add(near_odd, kNear, near_even);
  to[2] = mul_add(near_odd, -kNear, near_even);
  to[3] = mul_add(far_odd, kFar, far_even);
  to[4] = mul_add(far_odd, -kFar, far_even);
  to[5] = mul_add(near_odd, -kNear2, mul_add(x[3], -kFar2, x[5]));
}

ONNXPLAN_INLINE inline void transform_weights(const Vector (&w)[3], Vector (&to)[kSide]) {
  const Vector near_even = mul_add(w[2], kNear2, w[0]);
  const Vector far_even = mul_add(w[2], kFar2, w[0]);
  to[0] = w[0];
  to[1] = mul_add(w[1], kNear, near_even);
  to[2] = mul_add(w[1], -kNear, near_even);
  to[3] = mul_add(w[1], kFar, far_even);
  to[4] = mul_add(w[1], -kFar, far_even);
  to[5] = w[2];
}

ONNXPLAN_INLINE inline void transform_weights(const Vector (&w)[5], Vector (&to)[kSide]) {
  const Vector near_even = mul_add(mul_add(w[4], kNear2, w[2]), kNear2, w[0]);
  const Vector near_odd = mul_add(w[3], kNear2, w[1]);
  const Vector far_even = mul_add(mul_add(w[4], kFar2, w[2]), kFar2, w[0]);
  const Vector far_odd = mul_add(w[3], kFar2, w[1]);
  to[0] = w[0];
  to[1] = mul_add(near_odd, kNear, near_even);
  to[2] = mul_add(near_odd, -kNear, near_even);
  to[3] = mul_add(far_odd, kFar, far_even);
  to[4] = mul_add(far_odd, -kFar, far_even);
  to[5] = w[4];
}

template <size_t Outputs>
ONNXPLAN_INLINE inline void transform_output(const Vector (&m)[kSide], Vector (&to)[Outputs]) {
  constexpr float kZeroScale = 1 / (kNear2 * kFar2);
  constexpr float kNearScale = 1 / (2 * kNear2 * (kNear2 - kFar2));
  constexpr float kFarScale = 1 / (2 * kFar2 * (kFar2 - kNear2));
  const Vector near_even = m[1] + m[2];
  const Vector near_odd = m[1] - m[2];
  const Vector far_even = m[3] + m[4];
  const Vector far_odd = m[3] - m[4];
  to[0] = mul_add(near_even, kNearScale, mul_add(far_even, kFarScale, m[0] * kZeroScale));
  if constexpr (Outputs == 2) {
    to[1] = mul_add(near_odd, kNearScale * kNear, mul_add(far_odd, kFarScale * kFar, m[5]));
  } else {
    to[1] = mul_add(near_odd, kNearScale * kNear, far_odd * (kFarScale * kFar));
    to[2] = mul_add(near_even, kNearScale * kNear2, far_even * (kFarScale * kFar2));
    to[3] = mul_add(near_odd, kNearScale * kNear2 * kNear, mul_add(far_odd, kFarScale * kFar2 * kFar, m[5]));
  }
}

}  // namespace onnxplan::kernels::ONNXPLAN_ISA
