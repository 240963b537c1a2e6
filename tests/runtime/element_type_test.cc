#include <doctest/doctest.h>

#include <cmath>

#include "runtime/tensor/tensor.h"

namespace onnxplan {
namespace {

using enum ElementType;

template <class To, class From>
To converted(From value) {
  return Tensor{element_type_of<From>(), {}, &value}.template get<To>(0);
}

double widened(ElementType type, uint16_t bits) { return Tensor{type, {}, &bits}.get<double>(0); }

uint16_t narrowed(ElementType type, double number) {
  uint16_t bits = 0;
  MutableTensor(type, {}, &bits).set(0, number);
  return bits;
}

// The definition, for a positive and finite number.
double meaning(uint16_t bits, int fraction_bits, int bias) {
  const int exponent = bits >> fraction_bits;
  const int fraction = bits % (1 << fraction_bits);
  return std::ldexp(exponent == 0 ? 2 * fraction : fraction + (1 << fraction_bits),
                    exponent - bias - fraction_bits);
}

void check_narrow_float(ElementType type, int fraction_bits, int bias, uint16_t infinity) {
  size_t wrong = 0;
  for (uint16_t bits = 0; bits < infinity; ++bits) {
    const double number = meaning(bits, fraction_bits, bias);
    const double tie = (number + meaning(bits + 1, fraction_bits, bias)) / 2;
    const bool right = widened(type, bits) == number && widened(type, bits | 0x8000) == -number &&
                       narrowed(type, number) == bits && narrowed(type, tie) == bits + bits % 2 &&
                       narrowed(type, std::nextafter(tie, 0)) == bits &&
                       narrowed(type, -std::nextafter(tie, INFINITY)) == bits + 1 + 0x8000;
    wrong += right ? 0 : 1;
  }
  CHECK(wrong == 0);
  CHECK(widened(type, infinity) == INFINITY);
  CHECK(narrowed(type, 1e300) == infinity);
  CHECK(narrowed(type, 1e-300) == 0);
  CHECK(std::isnan(widened(type, narrowed(type, NAN))));
}

TEST_CASE("every f16 converts exactly, and ties go to even") { check_narrow_float(kF16, 10, 15, 0x7C00); }
TEST_CASE("every bf16 converts exactly, and ties go to even") { check_narrow_float(kBf16, 7, 127, 0x7F80); }

TEST_CASE("integers wrap, and floats truncate and saturate") {
  CHECK(converted<int8_t>(int32_t{200}) == -56);
  CHECK(converted<uint64_t>(int8_t{-1}) == UINT64_MAX);
  CHECK(converted<float>(UINT64_MAX) == 0x1p64F);
  CHECK(converted<int32_t>(-2.9F) == -2);
  CHECK(converted<int64_t>(1e30F) == INT64_MAX);
  CHECK(converted<int32_t>(NAN) == 0);
  CHECK(converted<bool>(int32_t{256}));
  CHECK(converted<bool>(0.25F));

  const uint8_t odd_truth = 2;
  CHECK(Tensor{kBool, {}, &odd_truth}.get<int32_t>(0) == 1);
}

}  // namespace
}  // namespace onnxplan
