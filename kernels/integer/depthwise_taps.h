#pragma once

// The ways to multiply a few taps of a vector of channels. Each has:
//
//   kTaps, Weight   how many taps it takes at once, and the type of a weight
//   join(taps)      interleaves their inputs, a step that all the outputs which read them share
//   add(...)        multiplies those by kTaps weights for each channel, which lie in the order of woven_place

#include "kernels/integer/simd/dot.h"

namespace onnxplan::kernels::ONNXPLAN_ISA {

struct QuadTaps {
  static constexpr size_t kTaps = 4;
  using Weight = int8_t;

  ONNXPLAN_INLINE static Woven<Ints> join(const Bytes* taps) {
    return weave(taps[0], taps[1], taps[2], taps[3]);
  }
  ONNXPLAN_INLINE static void add(Woven<Ints>& sums, const Woven<Ints>& inputs, const uint8_t* weights) {
    ONNXPLAN_UNROLL
    for (size_t part = 0; part < kParts; ++part) {
      sums.part[part] =
          add_quads(sums.part[part], inputs.part[part], read<Ints>(weights + part * kByteLanes));
    }
  }
};

// Weights of 16 bits have room for their zero point.
#if defined(ONNXPLAN_NEON)
struct WideTaps {
  static constexpr size_t kTaps = 1;
  using Weight = int16_t;

  ONNXPLAN_INLINE static int16x8x2_t join(const Bytes* taps) {
    const auto x = as<int8x16_t>(taps[0]);
    return {vmovl_s8(vget_low_s8(x)), vmovl_high_s8(x)};
  }
  ONNXPLAN_INLINE static void add(Woven<Ints>& sums, const int16x8x2_t& inputs, const uint8_t* weights) {
    ONNXPLAN_UNROLL
    for (size_t half = 0; half < 2; ++half) {
      const auto factors = read<int16x8_t>(weights + half * kByteLanes);
      Ints* pair = sums.part + 2 * half;
      pair[0] = vmlal_s16(pair[0], vget_low_s16(inputs.val[half]), vget_low_s16(factors));
      pair[1] = vmlal_high_s16(pair[1], inputs.val[half], factors);
    }
  }
};
#else
struct WideTaps {
  static constexpr size_t kTaps = 2;
  using Weight = int16_t;

  ONNXPLAN_INLINE static Woven<Bytes> join(const Bytes* taps) {
    const Bytes low = zip<0>(taps[0], taps[1]);
    const Bytes high = zip<1>(taps[0], taps[1]);
    return {{zip<0>(low, Bytes{}), zip<1>(low, Bytes{}), zip<0>(high, Bytes{}), zip<1>(high, Bytes{})}};
  }
  ONNXPLAN_INLINE static void add(Woven<Ints>& sums, const Woven<Bytes>& inputs, const uint8_t* weights) {
    ONNXPLAN_UNROLL
    for (size_t part = 0; part < kParts; ++part) {
      sums.part[part] =
          add_pairs(sums.part[part], as<Words>(inputs.part[part]), read<Words>(weights + part * kByteLanes));
    }
  }
};
#endif

}  // namespace onnxplan::kernels::ONNXPLAN_ISA
