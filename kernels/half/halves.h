#pragma once

// Vectors of f16, beside the vector of floats of kernels/simd/vector.h, whose rules hold here too.

#include "kernels/half/half_kernels.h"
#include "kernels/panels.h"
#include "kernels/simd/activation.h"

namespace onnxplan::kernels::half {

using Halves = float16x8_t;

inline constexpr size_t kHalfLanes = 8;
inline constexpr size_t kPanelVectors = kPanelWidth / kHalfLanes;

inline Halves splat_half(float x) { return vdupq_n_f16(static_cast<float16_t>(x)); }
inline Halves repeat(const Half* from) { return vreinterpretq_f16_u16(vld1q_dup_u16(from)); }

inline Halves load(const Half* from, AllLanes /*lanes*/ = {}) {
  return vreinterpretq_f16_u16(vld1q_u16(from));
}
inline void store(Half* to, Halves value, AllLanes /*lanes*/ = {}) {
  vst1q_u16(to, vreinterpretq_u16_f16(value));
}

// The leading lanes of a vector. Memory past them is not touched, and loads give zero there.
[[gnu::noinline]] inline Halves load(const Half* from, Lanes lanes) {
  if (lanes.count == kHalfLanes) return load(from);
  uint64_t rest = 0;
  const size_t whole = lanes.count & 4;
  for (size_t lane = lanes.count; lane > whole; --lane) rest = rest << 16 | from[lane - 1];
  return vreinterpretq_f16_u16(whole != 0 ? vcombine_u16(vld1_u16(from), vcreate_u16(rest))
                                          : vcombine_u16(vcreate_u16(rest), vdup_n_u16(0)));
}
[[gnu::noinline]] inline void store(Half* to, Halves value, Lanes lanes) {
  if (lanes.count == kHalfLanes) return store(to, value);
  const uint16x8_t bits = vreinterpretq_u16_f16(value);
  const size_t whole = lanes.count & 4;
  if (whole != 0) vst1_u16(to, vget_low_u16(bits));
  uint64_t rest = vreinterpretq_u64_u16(bits)[whole / 4];
  for (size_t lane = whole; lane < lanes.count; ++lane, rest >>= 16) to[lane] = static_cast<Half>(rest);
}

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

inline Halves mul_add(Halves a, Halves b, Halves c) { return vfmaq_f16(c, a, b); }
inline Halves clamp(Halves x, Halves low, Halves high) { return vminq_f16(vmaxq_f16(x, low), high); }

// A vector of halves as floats.
struct Widened {
  Vector low;
  Vector high;
};
inline Widened widen(Halves x) { return {vcvt_f32_f16(vget_low_f16(x)), vcvt_high_f32_f16(x)}; }
inline Halves narrow(Widened x) { return vcvt_high_f16_f32(vcvt_f16_f32(x.low), x.high); }
inline Widened operator+(Widened a, Widened b) { return {a.low + b.low, a.high + b.high}; }
inline Widened operator*(Widened x, float factor) { return {x.low * factor, x.high * factor}; }

// The part of an activation that kernels apply in registers.
struct Limits {
  explicit Limits(const Activation& activation) : Limits(clamp_for(activation)) {}
  explicit Limits(Clamp limits)
      : low(splat_half(limits.low)),
        high(splat_half(limits.high)),
        needs_second_pass(limits.needs_second_pass) {}

  Halves operator()(Halves x) const { return clamp(x, low, high); }

  Halves low;
  Halves high;
  bool needs_second_pass;
};

}  // namespace onnxplan::kernels::half
