#pragma once

// Vectors of f16, beside the vector of floats of kernels/simd/vector.h, whose rules hold here too.

#include "kernels/half/half_kernels.h"
#include "kernels/panels.h"
#include "kernels/simd/activation.h"

#if defined(ONNXPLAN_NEON)
#include "kernels/half/neon_halves.h"
#else
#include "kernels/half/emulated_halves.h"
#endif

namespace onnxplan::kernels::half {

inline constexpr size_t kPanelVectors = kPanelWidth / kHalfLanes;

// Calls body(index, lanes) for each vector of a row, from `index` on.
ONNXPLAN_INLINE inline void for_each_half_vector(size_t count, auto body, size_t index = 0) {
  for (; index + kHalfLanes <= count; index += kHalfLanes) body(index, AllLanes{});
  if (index < count) body(index, first_lanes(count - index));
}

// Calls body.operator()<Vectors>(index, lanes) for runs of vectors that cover a row: of `Most`, and then
// single.
template <size_t Most>
ONNXPLAN_INLINE inline void for_each_half_run(size_t count, auto body) {
  size_t index = 0;
  for (; index + Most * kHalfLanes <= count; index += Most * kHalfLanes)
    body.template operator()<Most>(index, AllLanes{});
  for_each_half_vector(
      count, [&](size_t first, auto lanes) ONNXPLAN_INLINE { body.template operator()<1>(first, lanes); },
      index);
}

inline Halves clamp(Halves x, Halves low, Halves high) { return min(max(x, low), high); }

inline Widened operator+(Widened a, Widened b) { return {a.low + b.low, a.high + b.high}; }
inline Widened operator*(Widened x, float factor) { return {x.low * factor, x.high * factor}; }

// The part of an activation that kernels apply in registers.
struct Limits {
  // A bound past this is no bound, and converting it would count as an overflow.
  static constexpr float kLargest = 65504;

  explicit Limits(const Activation& activation) : Limits(clamp_for(activation)) {}
  explicit Limits(Clamp limits)
      : low(splat_half(limits.low < -kLargest ? -kInfinity : limits.low)),
        high(splat_half(limits.high > kLargest ? kInfinity : limits.high)),
        needs_second_pass(limits.needs_second_pass) {}

  Halves operator()(Halves x) const { return clamp(x, low, high); }

  Halves low;
  Halves high;
  bool needs_second_pass;
};

}  // namespace onnxplan::kernels::half
