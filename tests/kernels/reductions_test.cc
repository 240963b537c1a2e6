#include <doctest/doctest.h>

#include <algorithm>
#include <cmath>

#include "tests/kernels/fixtures.h"

namespace onnxplan::kernels::test {
namespace {

using Line = std::vector<float>;

std::vector<Line> lines_of(const FencedMatrix& in, bool rows) {
  std::vector<Line> lines(rows ? in.extent().rows : in.extent().columns);
  for (size_t row = 0; row < in.extent().rows; ++row) {
    for (size_t column = 0; column < in.extent().columns; ++column) {
      lines[rows ? row : column].push_back(in.at(row, column));
    }
  }
  return lines;
}

// Calls check(kernels, input, along_rows) for extents around every vector's width.
void for_each_matrix(auto check) {
  for (const FloatKernels* kernels : runnable_kernels()) {
    for (const size_t rows : {1, 5, 37}) {
      for (const size_t columns : {1, 3, 8, 16, 83}) {
        for (const bool along_rows : {true, false}) {
          INFO(doctest::String(kernels->name), ", ", rows, " x ", columns, ", along rows: ", along_rows);
          FencedMatrix in(rows, columns, 1);
          check(*kernels, in, along_rows);
        }
      }
    }
  }
}

double reduce_plainly(Reduction reduction, const Line& line) {
  if (std::ranges::any_of(line, [](float x) { return std::isnan(x); })) return NAN;
  if (reduction == Reduction::kMax) return std::ranges::max(line);
  if (reduction == Reduction::kMin) return std::ranges::min(line);
  double total = reduction == Reduction::kProduct ? 1 : 0;
  for (const double x : line) {
    if (reduction == Reduction::kProduct) total *= x;
    if (reduction == Reduction::kSumOfMagnitudes) total += std::abs(x);
    if (reduction == Reduction::kSumOfSquares) total += x * x;
    if (reduction == Reduction::kLogSumExp) total += std::exp(x);
  }
  return reduction == Reduction::kLogSumExp ? std::log(total) : total;
}

int64_t search_plainly(Extreme wanted, const Line& line) {
  const auto less = [](float a, float b) { return a < b || (std::isnan(b) && !std::isnan(a)); };
  const auto beats = [&](float a, float b) { return wanted.largest ? less(b, a) : less(a, b); };
  size_t best = 0;
  for (size_t at = 1; at < line.size(); ++at) {
    if (wanted.last_of_equals ? !beats(line[best], line[at]) : beats(line[at], line[best])) best = at;
  }
  return static_cast<int64_t>(best);
}

TEST_CASE("reductions are accurate, and keep a NaN") {
  for_each_matrix([](const FloatKernels& kernels, FencedMatrix& in, bool along_rows) {
    using enum Reduction;
    in.fill_real(1, 2.5F);
    if (in.extent().rows > 1) in.at(1, in.extent().columns - 1) = NAN;
    const std::vector<Line> lines = lines_of(in, along_rows);
    for (const Reduction reduction : {kMax, kMin, kProduct, kSumOfMagnitudes, kSumOfSquares, kLogSumExp}) {
      const FencedMatrix out(1, lines.size());
      (along_rows ? kernels.reduce_rows : kernels.reduce_columns)(reduction, in.extent(), in.source(),
                                                                  out.data());
      for (size_t at = 0; at < lines.size(); ++at) {
        const double expected = reduce_plainly(reduction, lines[at]);
        INFO("reduction ", static_cast<int>(reduction), ", line ", at);
        if (std::isnan(expected)) {
          CHECK(std::isnan(out.at(0, at)));
        } else {
          CHECK(out.at(0, at) == doctest::Approx(expected).epsilon(1e-5));
        }
      }
    }
  });
}

TEST_CASE("searches settle ties and NaN as asked") {
  for_each_matrix([](const FloatKernels& kernels, FencedMatrix& in, bool along_rows) {
    in.fill_whole(1);
    if (in.extent().rows > 1) in.at(1, in.extent().columns / 2) = NAN;
    const std::vector<Line> lines = lines_of(in, along_rows);
    for (const Extreme wanted : {Extreme{true, false}, {true, true}, {false, false}, {false, true}}) {
      std::vector<int64_t> expected(lines.size());
      std::ranges::transform(lines, expected.begin(),
                             [&](const Line& line) { return search_plainly(wanted, line); });
      std::vector<int64_t> found(lines.size());
      (along_rows ? kernels.search_rows : kernels.search_columns)(wanted, in.extent(), in.source(),
                                                                  found.data());
      CHECK(found == expected);
    }
  });
}

}  // namespace
}  // namespace onnxplan::kernels::test
