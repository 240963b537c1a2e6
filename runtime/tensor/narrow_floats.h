#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>

namespace onnxplan {

// A 16-bit IEEE-style float: a sign, ExponentBits, and the rest for the fraction.
template <int ExponentBits>
struct NarrowFloat {
  static constexpr int kFractionBits = 15 - ExponentBits;
  static constexpr int kBias = (1 << (ExponentBits - 1)) - 1;
  static constexpr uint32_t kInfinity = ((1U << ExponentBits) - 1) << kFractionBits;

  uint16_t bits;

  // Rounds once, to nearest even.
  explicit NarrowFloat(double number) {
    const auto wide = std::bit_cast<uint64_t>(number);
    bits = static_cast<uint16_t>((wide >> 63 << 15) | round_magnitude(wide << 1 >> 1));
  }

  explicit operator float() const {
    const uint32_t magnitude = bits & 0x7FFFU;
    uint32_t wide = magnitude << (23 - kFractionBits);
    if (magnitude >= kInfinity) {
      wide |= 0x7F800000U;
    } else if constexpr (kBias != 127) {
      // Subnormals are whole multiples of the smallest one.
      constexpr float kSmallest = 1.0F / (1 << (kBias - 1 + kFractionBits));
      wide = magnitude >> kFractionBits != 0
                 ? wide + ((127U - kBias) << 23)
                 : std::bit_cast<uint32_t>(static_cast<float>(magnitude) * kSmallest);
    }
    return std::bit_cast<float>(wide | (bits & 0x8000U) << 16);
  }

 private:
  static uint64_t round_magnitude(uint64_t wide) {
    constexpr uint64_t kOne = uint64_t{1} << 52;
    if (wide > 0x7FF * kOne) return kInfinity | 1U << (kFractionBits - 1);
    const int exponent = static_cast<int>(wide >> 52) - 1023 + kBias;
    const int dropped = 52 - kFractionBits + std::max(1 - exponent, 0);
    if (dropped > 53) return 0;
    const uint64_t significand = wide % kOne + kOne;
    const uint64_t half_or_less = (uint64_t{1} << (dropped - 1)) - 1 + (significand >> dropped) % 2;
    // The leading 1 adds itself to the exponent, and so does a carry out of the fraction.
    const uint64_t above = static_cast<uint64_t>(std::max(exponent - 1, 0)) << kFractionBits;
    return std::min<uint64_t>(above + ((significand + half_or_less) >> dropped), kInfinity);
  }
};

using Float16 = NarrowFloat<5>;
using BFloat16 = NarrowFloat<8>;

}  // namespace onnxplan
