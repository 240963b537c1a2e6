#pragma once

// F(4, 3) along one axis, by evaluation at 0, 1, -1, 2, -1/2 and infinity, with every fraction cleared.
//
// These points make each divisor twice an odd number. Modulo 2^32, dividing by an odd number is multiplying
// by another, so sums that wrap still end as four times the result. The usual points would cost six bits.
//
// Over both axes an input's distance from the middle of its range grows at most 196 times, and a weight 49
// times, so both fit 16 bits.

#include "kernels/integer/simd/bytes.h"

namespace onnxplan::kernels::ONNXPLAN_ISA::exact {

inline constexpr size_t kSide = 6;
inline constexpr int kSurplusBits = 2;

// For each point, what divides by its odd divisor.
struct Reciprocals {
  constexpr Reciprocals() {
    constexpr int32_t kOddDivisors[kSide] = {1, -3, 3, 15, -15, 1};
    for (size_t point = 0; point < kSide * kSide; ++point) {
      const auto divisor = static_cast<uint32_t>(kOddDivisors[point / kSide] * kOddDivisors[point % kSide]);
      // Each step of Newton's method doubles the correct bits.
      at[point] = divisor;
      while (at[point] * divisor != 1) at[point] *= 2 - divisor * at[point];
    }
  }

  uint32_t at[kSide * kSide] = {};
};
inline constexpr Reciprocals kReciprocals;

ONNXPLAN_INLINE inline void transform_input(const UnsignedWords (&x)[kSide], UnsignedWords (&to)[kSide]) {
  const UnsignedWords odd = x[3] - x[1];
  const UnsignedWords even = x[4] - x[2];
  const UnsignedWords sum = x[2] + x[3];
  const UnsignedWords difference = x[2] - x[3];
  to[0] = (x[0] - x[2] + even - odd) * 2 - odd;
  to[1] = (even + odd - sum) * 2 - sum;
  to[2] = (even - odd + difference) * 2 + difference;
  to[3] = even * 2 + odd;
  to[4] = even - odd * 2;
  to[5] = (x[5] - x[3] - even - odd) * 2 - even;
}

ONNXPLAN_INLINE inline void transform_weights(const UnsignedWords (&w)[3], UnsignedWords (&to)[kSide]) {
  const UnsignedWords ends = w[0] + w[2];
  to[0] = w[0];
  to[1] = ends + w[1];
  to[2] = ends - w[1];
  to[3] = (to[1] + w[2]) * 2 - w[0];
  to[4] = (to[2] + w[0]) * 2 - w[2];
  to[5] = w[2];
}

// Takes sums that have been divided by their odd divisors.
ONNXPLAN_INLINE inline void transform_output(const Bits (&m)[kSide], Bits (&to)[4]) {
  const Bits even = m[1] + m[2];
  const Bits odd = m[1] - m[2];
  to[0] = m[0] + even + m[3] + m[4] * 8;
  to[1] = odd + m[3] * 2 - m[4] * 4;
  to[2] = even + m[3] * 4 + m[4] * 2;
  to[3] = odd + m[3] * 8 - m[4] + m[5];
}

}  // namespace onnxplan::kernels::ONNXPLAN_ISA::exact
