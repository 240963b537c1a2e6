#include "tools/measure/difference.h"

#include <algorithm>
#include <cmath>

#include "tools/arrays/array.h"

namespace onnxplan::tools {
namespace {

double error_of(double actual, double expected) {
  if (actual == expected || (std::isnan(actual) && std::isnan(expected))) return 0;
  return std::isfinite(actual) && std::isfinite(expected) ? std::abs(actual - expected) : INFINITY;
}

}  // namespace

Difference measure_difference(const Tensor& actual, const Tensor& expected, const Tolerance& tolerance) {
  const Array wide_actual = converted(actual, ElementType::kF64);
  const Array wide_expected = converted(expected, ElementType::kF64);
  const std::span<const double> got = wide_actual.view<double>();
  const std::span<const double> wanted = wide_expected.view<double>();
  Difference difference;
  double signal = 0;
  for (const double value : wanted) {
    if (!std::isfinite(value)) continue;
    difference.largest_value = std::max(difference.largest_value, std::abs(value));
    signal += value * value;
  }
  const double slack = tolerance.of_largest * difference.largest_value + tolerance.absolute;
  // A double cannot tell large 64-bit integers apart.
  const bool are_long =
      is_integer(actual.element) && size_of(actual.element) == 8 && actual.element == expected.element;
  double noise = 0;
  for (size_t index = 0; index < got.size(); ++index) {
    double error = error_of(got[index], wanted[index]);
    if (are_long && actual.get<int64_t>(index) != expected.get<int64_t>(index)) error = std::max(error, 1.0);
    noise += error * error;
    difference.largest_error = std::max(difference.largest_error, error);
    if (std::isinf(error) || error > slack + tolerance.of_itself * std::abs(wanted[index]))
      ++difference.outliers;
  }
  difference.decibels = noise == 0 ? INFINITY : 10 * std::log10(signal / noise);
  return difference;
}

std::string decibel_cell(double decibels) {
  return std::isinf(decibels) && decibels > 0 ? "exact" : text("{:.1f}", decibels);
}

}  // namespace onnxplan::tools
