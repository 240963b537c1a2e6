#pragma once

// The last part of every requantization: floats to bytes, as a `Rounding` says.

#include "kernels/integer/simd/bytes.h"

namespace onnxplan::kernels::ONNXPLAN_ISA {

#if defined(ONNXPLAN_AVX512) || defined(ONNXPLAN_AVX2)

#if defined(ONNXPLAN_AVX512)
#define ONNXPLAN_X86(name) _mm512_##name
#else
#define ONNXPLAN_X86(name) _mm256_##name
#endif
using Native = decltype(ONNXPLAN_X86(set1_epi32)(0));

// Works in unsigned bytes, and lets the saturating packs do part of the clamping.
class Narrower {
 public:
  explicit Narrower(const Rounding& rounding) : Narrower(rounding, rounding.low < 0 ? kTopBit : 0) {}

  ONNXPLAN_INLINE Bytes operator()(const Woven<Vector>& x) const {
    const auto bytes =
        as<Bytes>(ONNXPLAN_X86(packus_epi16)(words(x.part[0], x.part[1]), words(x.part[2], x.part[3])));
    return (bytes > low_ ? bytes : low_) ^ flip_;
  }

 private:
  Narrower(const Rounding& rounding, uint8_t offset)
      : high_(splat(static_cast<float>(rounding.high - rounding.zero_point))),
        zero_point_(ONNXPLAN_X86(set1_epi16)(static_cast<int16_t>(rounding.zero_point + offset))),
        low_(splat_byte(static_cast<uint8_t>(rounding.low + offset))),
        flip_(splat_byte(offset)) {}

  ONNXPLAN_INLINE Native words(Vector a, Vector b) const {
    const Native packed = ONNXPLAN_X86(packs_epi32)(ONNXPLAN_X86(cvtps_epi32)(at_most(a, high_)),
                                                    ONNXPLAN_X86(cvtps_epi32)(at_most(b, high_)));
    return ONNXPLAN_X86(adds_epi16)(packed, zero_point_);
  }

  Vector high_;
  Native zero_point_;
  Bytes low_;
  Bytes flip_;
};

#else

// Adding 1.5 * 2^23 rounds a small float and leaves the integer in its low bits. Arm cores have more pipes
// for that, and for picking bytes, than for conversions and saturating narrows.
class Narrower {
 public:
  explicit Narrower(const Rounding& rounding)
      : low_(splat(static_cast<float>(rounding.low - rounding.zero_point))),
        high_(splat(static_cast<float>(rounding.high - rounding.zero_point))),
        zero_point_(splat_byte(static_cast<uint8_t>(rounding.zero_point))) {}

  // Each step is done for all parts before the next needs it, for cores that run in order.
  ONNXPLAN_INLINE Bytes operator()(Woven<Vector> x) const {
    x = by_part([&](size_t part) ONNXPLAN_INLINE { return at_least(x.part[part], low_); });
    x = by_part([&](size_t part) ONNXPLAN_INLINE { return at_most(x.part[part], high_); });
    x = by_part([&](size_t part) ONNXPLAN_INLINE { return x.part[part] + 0x1.8p23F; });
    const Bytes first = words(x.part[0], x.part[1]);
    const Bytes second = words(x.part[2], x.part[3]);
    return __builtin_shufflevector(first, second, 0, 2, 4, 6, 8, 10, 12, 14, 16, 18, 20, 22, 24, 26, 28, 30) +
           zero_point_;
  }

 private:
  ONNXPLAN_INLINE static Bytes words(Vector a, Vector b) {
    return as<Bytes>(Words(__builtin_shufflevector(as<Words>(a), as<Words>(b), 0, 2, 4, 6, 8, 10, 12, 14)));
  }

  Vector low_;
  Vector high_;
  Bytes zero_point_;
};

#endif

class Rounder {
 public:
  explicit Rounder(const Rounding& rounding)
      : narrow_(rounding), slope_(rounding.negative_slope), leaks_(slope_ != 1) {}

  ONNXPLAN_INLINE Bytes operator()(Woven<Vector> x) const {
    if (leaks_) [[unlikely]]
      x = by_part([&](size_t part) ONNXPLAN_INLINE { return leak(x.part[part]); });
    return narrow(x);
  }

  // The same in steps, so that a whole tile can take one branch.
  bool leaks() const { return leaks_; }
  ONNXPLAN_INLINE Vector leak(Vector x) const { return x < 0 ? x * slope_ : x; }
  ONNXPLAN_INLINE Bytes narrow(const Woven<Vector>& x) const { return narrow_(x); }

 private:
  Narrower narrow_;
  float slope_;
  bool leaks_;
};

ONNXPLAN_INLINE inline Bytes requantize(const Woven<Ints>& sums, float scale, const Rounder& round_to_bytes) {
  return round_to_bytes(
      by_part([&](size_t part) ONNXPLAN_INLINE { return to_floats(sums.part[part]) * scale; }));
}

// Puts right the bytes that a Rounder made of four neighbouring vectors, which were never woven.
ONNXPLAN_INLINE inline Bytes in_order(Bytes rounded) {
  return [&]<size_t... I>(std::index_sequence<I...>) ONNXPLAN_INLINE {
    const auto quads = as<Ints>(rounded);
    return as<Bytes>(
        Ints(__builtin_shufflevector(quads, quads, (I % (kLanes / 4) * 4 + I / (kLanes / 4))...)));
  }(std::make_index_sequence<kLanes>());
}

// The reverse: bytes that widen to four neighbouring vectors.
ONNXPLAN_INLINE inline Bytes for_weaving(Bytes plain) {
  return [&]<size_t... I>(std::index_sequence<I...>) ONNXPLAN_INLINE {
    const auto quads = as<Ints>(plain);
    return as<Bytes>(Ints(__builtin_shufflevector(quads, quads, (I % 4 * (kLanes / 4) + I / 4)...)));
  }(std::make_index_sequence<kLanes>());
}

}  // namespace onnxplan::kernels::ONNXPLAN_ISA
