#include <doctest/doctest.h>

#include <cmath>

#include "tests/kernels/fixtures.h"

namespace onnxplan::kernels::test {
namespace {

// Calls check(kernels, input) for extents around every vector's width, with whole numbers in the input.
void for_each_input(auto check) {
  for (const FloatKernels* kernels : runnable_kernels()) {
    for (const size_t rows : {1, 2, 3, 4, 16, 37}) {
      for (const size_t columns : {1, 3, 8, 16, 22, 83}) {
        INFO(doctest::String(kernels->name), ", ", rows, " x ", columns);
        FencedMatrix in(rows, columns, 1);
        in.fill_whole(1);
        check(*kernels, in);
      }
    }
  }
}

std::vector<float> tabulate(Extent extent, auto element) {
  std::vector<float> values;
  for (size_t row = 0; row < extent.rows; ++row) {
    for (size_t column = 0; column < extent.columns; ++column) values.push_back(element(row, column));
  }
  return values;
}

TEST_CASE("binary functions broadcast along either axis, on either side") {
  using enum BinaryFunction;
  struct Function {
    BinaryFunction function;
    float (*exact)(float, float);
  };
  const Function functions[] = {
      {kAdd, [](float a, float b) { return a + b; }},
      {kSub, [](float a, float b) { return a - b; }},
      {kMul, [](float a, float b) { return a * b; }},
      {kDiv, [](float a, float b) { return a / b; }},
      {kMin, [](float a, float b) { return a < b ? a : b; }},
      {kMax, [](float a, float b) { return a > b ? a : b; }},
      {kPRelu, [](float a, float b) { return a < 0 ? a * b : a; }},
  };
  size_t variant = 0;
  for_each_input([&](const FloatKernels& kernels, const FencedMatrix& in) {
    const Extent extent = in.extent();
    const Function& function = functions[++variant % 7];
    FencedMatrix other(extent.rows, extent.columns);
    other.fill_real(2, 3);
    const FencedMatrix out(extent.rows, extent.columns, 2);
    const Operand full{in.data(), in.source().pitch};

    kernels.binary(function.function, extent, full, {other.data(), 0}, out.destination());
    CHECK(out.values() ==
          tabulate(extent, [&](size_t r, size_t c) { return function.exact(in.at(r, c), other.at(0, c)); }));
    kernels.binary(function.function, extent, full, {other.data(), extent.columns, true}, out.destination());
    CHECK(out.values() ==
          tabulate(extent, [&](size_t r, size_t c) { return function.exact(in.at(r, c), other.at(r, 0)); }));
    kernels.binary(function.function, extent, {other.data(), 0, true}, full, out.destination());
    CHECK(out.values() ==
          tabulate(extent, [&](size_t r, size_t c) { return function.exact(other.at(0, 0), in.at(r, c)); }));
    CHECK(out.gaps_untouched());
  });
}

TEST_CASE("only flagged scores are kept") {
  for_each_input([&](const FloatKernels& kernels, const FencedMatrix& in) {
    const Extent extent = in.extent();
    FencedMatrix flags(extent.rows, extent.columns);
    flags.fill_real(0, 1);
    kernels.unary({UnaryFunction::kRound}, extent, flags.source(), flags.destination());
    for (const bool one_per_row : {false, true}) {
      const FencedMatrix scores(extent.rows, extent.columns, 2);
      kernels.unary({}, extent, in.source(), scores.destination());
      kernels.keep_flagged(extent, {flags.data(), extent.columns, one_per_row}, scores.destination());
      CHECK(scores.values() == tabulate(extent, [&](size_t r, size_t c) {
              return flags.at(r, one_per_row ? 0 : c) != 0 ? in.at(r, c) : 0.0F;
            }));
      CHECK(scores.gaps_untouched());
    }
  });
}

TEST_CASE("min and max give NaN if either side is") {
  const float left[] = {NAN, 1};
  const float right[] = {1, NAN};
  for (const FloatKernels* kernels : runnable_kernels()) {
    for (const BinaryFunction function : {BinaryFunction::kMin, BinaryFunction::kMax}) {
      float out[2] = {};
      kernels->binary(function, {1, 2}, {left}, {right}, {out});
      CHECK(std::isnan(out[0]));
      CHECK(std::isnan(out[1]));
    }
  }
}

TEST_CASE("scale and shift go by column or by row") {
  for_each_input([](const FloatKernels& kernels, const FencedMatrix& in) {
    const Extent extent = in.extent();
    FencedMatrix terms(2, 100);
    terms.fill_whole(2);
    const FencedMatrix out(extent.rows, extent.columns, 2);
    for (const bool by_row : {false, true}) {
      kernels.scale_and_shift(extent, in.source(), {&terms.at(0, 0), by_row, by_row},
                              {&terms.at(1, 0), by_row, by_row}, out.destination());
      CHECK(out.values() == tabulate(extent, [&](size_t r, size_t c) {
              return in.at(r, c) * terms.at(0, by_row ? r : c) + terms.at(1, by_row ? r : c);
            }));
    }
  });
}

TEST_CASE("sums of rows and of columns are exact") {
  for_each_input([](const FloatKernels& kernels, const FencedMatrix& in) {
    const Extent extent = in.extent();
    std::vector<float> of_rows(extent.rows);
    std::vector<float> of_columns(extent.columns);
    for (size_t row = 0; row < extent.rows; ++row) {
      for (size_t column = 0; column < extent.columns; ++column) {
        of_rows[row] += in.at(row, column) / 4;
        of_columns[column] += in.at(row, column) / 4;
      }
    }
    const FencedMatrix row_sums(1, extent.rows);
    const FencedMatrix column_sums(1, extent.columns);
    kernels.sum_rows(extent, in.source(), 4, row_sums.data());
    kernels.sum_columns(extent, in.source(), 4, column_sums.data());
    CHECK(row_sums.values() == of_rows);
    CHECK(column_sums.values() == of_columns);
  });
}

TEST_CASE("transposes are exact") {
  for_each_input([](const FloatKernels& kernels, const FencedMatrix& in) {
    for (const size_t gap : {0, 3}) {
      const FencedMatrix out(in.extent().columns, in.extent().rows, gap);
      kernels.transpose(in.extent(), in.source(), out.destination());
      CHECK(out.values() == tabulate(out.extent(), [&](size_t r, size_t c) { return in.at(c, r); }));
      CHECK(out.gaps_untouched());
    }
  });
}

TEST_CASE("softmax is accurate far from zero, and gives masked entries nothing") {
  for_each_input([](const FloatKernels& kernels, const FencedMatrix& in) {
    const auto [rows, columns] = in.extent();
    std::vector<double> row_totals(rows);
    std::vector<double> column_totals(columns);
    if (rows > 1 && columns > 1) in.at(1, 1) = -INFINITY;
    const std::vector<float> weights = tabulate(in.extent(), [&](size_t row, size_t column) {
      const double weight = std::exp(double{in.at(row, column)});
      row_totals[row] += weight;
      column_totals[column] += weight;
      in.at(row, column) -= 1000;
      return float(weight);
    });
    for (const bool by_row : {false, true}) {
      const FencedMatrix out(rows, columns, 2);
      (by_row ? kernels.softmax_rows : kernels.softmax_columns)(in.extent(), in.source(), out.destination());
      const std::vector<float> found = out.values();
      size_t misses = 0;
      for (size_t index = 0; index < found.size(); ++index) {
        const double exact =
            weights[index] / (by_row ? row_totals[index / columns] : column_totals[index % columns]);
        misses += !(std::fabs(found[index] - exact) <= 1e-6 * exact);
      }
      CHECK(misses == 0);
      CHECK(out.gaps_untouched());
    }
  });
}

}  // namespace
}  // namespace onnxplan::kernels::test
