#pragma once

// A few vectors that go through a formula side by side. A long formula is one chain of dependent steps, and
// no processor looks far enough ahead to overlap it with the next vector's.

#include "kernels/simd/vector.h"

namespace onnxplan::kernels::ONNXPLAN_ISA {

// GCC keeps one in registers only if it is not const.
struct Bundle {
  static constexpr size_t kSize = 4;
  Vector parts[kSize];
};

// Makes each part as part(index). held() keeps the compiler from finishing one part before it starts the
// next.
ONNXPLAN_INLINE inline Bundle bundle_of(auto part) {
  return {held(part(0)), held(part(1)), held(part(2)), held(part(3))};
}

// A vector or a number stands for every part.
ONNXPLAN_INLINE inline Vector part_of(const Bundle& x, size_t index) { return x.parts[index]; }
ONNXPLAN_INLINE inline Vector part_of(Vector x, size_t /*index*/) { return x; }
ONNXPLAN_INLINE inline Vector part_of(float x, size_t /*index*/) { return splat(x); }

// Applies a function of vectors, so that a formula can be written once for a vector and for a bundle.
ONNXPLAN_INLINE inline Vector each(auto function, Vector x, const auto&... others) {
  return function(x, part_of(others, 0)...);
}
ONNXPLAN_INLINE inline Bundle each(auto function, const Bundle& x, const auto&... others) {
  return bundle_of([&](size_t index)
                       ONNXPLAN_INLINE { return function(x.parts[index], part_of(others, index)...); });
}

ONNXPLAN_INLINE inline Bundle operator+(const Bundle& x, const auto& y) {
  return each([](Vector a, Vector b) { return a + b; }, x, y);
}
ONNXPLAN_INLINE inline Bundle operator-(const Bundle& x, const auto& y) {
  return each([](Vector a, Vector b) { return a - b; }, x, y);
}
ONNXPLAN_INLINE inline Bundle operator*(const Bundle& x, const auto& y) {
  return each([](Vector a, Vector b) { return a * b; }, x, y);
}
ONNXPLAN_INLINE inline Bundle operator/(const Bundle& x, const auto& y) {
  return each([](Vector a, Vector b) { return a / b; }, x, y);
}
ONNXPLAN_INLINE inline Bundle mul_add(const Bundle& x, const auto& y, const auto& z) {
  return each([](Vector a, Vector b, Vector c) { return mul_add(a, b, c); }, x, y, z);
}
ONNXPLAN_INLINE inline Bundle at_least(const Bundle& x, const auto& bound) {
  return each([](Vector a, Vector b) { return at_least(a, b); }, x, bound);
}
ONNXPLAN_INLINE inline Bundle at_most(const Bundle& x, const auto& bound) {
  return each([](Vector a, Vector b) { return at_most(a, b); }, x, bound);
}

}  // namespace onnxplan::kernels::ONNXPLAN_ISA
