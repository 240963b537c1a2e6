#include <doctest/doctest.h>

#include <cmath>

#include "kernels/panels.h"
#include "tests/kernels/fixtures.h"

namespace onnxplan::kernels::test {
namespace {

Gemm product_of(const FencedMatrix& lhs, const Weights& weights, const FencedMatrix& out) {
  return {.extent = out.extent(),
          .depth = lhs.extent().columns,
          .lhs = lhs.source(),
          .panels = weights.panels.data(),
          .panel_pitch = lhs.extent().columns * kPanelWidth,
          .out = out.destination()};
}

// `variant` picks the epilogue: its activation, a bias or none, and no residual, one apart or one in place.
void check_product(size_t rows, size_t columns, size_t depth, size_t variant) {
  INFO(rows, " x ", columns, " x ", depth, ", variant ", variant);
  FencedMatrix lhs(rows, depth, 3);
  FencedMatrix residual(rows, columns, 1);
  lhs.fill_whole(1);
  residual.fill_whole(2);
  const Weights weights(columns, depth, 1);
  const Epilogue epilogue{variant % 5 != 0 ? weights.bias.data() : nullptr,
                          variant % 3 != 0 ? residual.source() : Source{}, some_activation(variant)};

  std::vector<float> expected;
  for (size_t row = 0; row < rows; ++row) {
    for (size_t column = 0; column < columns; ++column) {
      float sum = (epilogue.bias ? epilogue.bias[column] : 0) +
                  (epilogue.residual.data ? residual.at(row, column) : 0);
      const float* x = &lhs.at(row, 0);
      const float* w = &weights.plain.at(column, 0);
      for (size_t step = 0; step < depth; ++step) sum += x[step] * w[step];
      expected.push_back(activate(epilogue.activation, sum));
    }
  }

  for (const FloatKernels* kernels : runnable_kernels()) {
    INFO(doctest::String(kernels->name));
    FencedMatrix out(rows, columns, 2);
    Gemm job = product_of(lhs, weights, out);
    job.epilogue = epilogue;
    if (variant % 3 == 2) {
      out.fill_whole(2);
      job.epilogue.residual = out.source();
    }
    kernels->gemm(job);
    CHECK(out.values() == expected);
    CHECK(out.gaps_untouched());
  }
}

TEST_CASE("products are exact around every tile's edges") {
  size_t variant = 0;
  for (const size_t rows : {1, 2, 3, 5, 6, 7, 8, 15, 16}) {
    for (const size_t columns : {1, 3, 4, 6, 11, 16, 17, 32, 47, 64, 70, 147}) {
      for (const size_t depth : {1, 4, 7}) check_product(rows, columns, depth, variant += 7);
    }
  }
}

TEST_CASE("products are exact across cache blocks") {
  for (size_t variant = 0; variant < 3; ++variant) check_product(7, 19, 1100, variant + 1);
  check_product(150, 20, 5, 3);
  check_product(1, 130, 900, 1);
}

TEST_CASE("a product's bits do not depend on how it is divided") {
  FencedMatrix lhs(9, 800);
  lhs.fill_real(1, 1);
  const Weights weights(83, 800, 1);
  for (const FloatKernels* kernels : runnable_kernels()) {
    FencedMatrix whole(9, 83);
    FencedMatrix pieces(9, 83);
    Gemm job = product_of(lhs, weights, whole);
    job.epilogue.activation = {UnaryFunction::kSwish, 0.1F};
    kernels->gemm(job);
    for (size_t row = 0; row < 9; ++row) {
      for (size_t column = 0; column < 83; column += kPanelWidth) {
        job.extent = {1, column == 80 ? 3 : kPanelWidth};
        job.lhs.data = &lhs.at(row, 0);
        job.panels = weights.panels.data() + column * 800;
        job.out.data = &pieces.at(row, column);
        kernels->gemm(job);
      }
    }
    CHECK(whole.values() == pieces.values());
  }
}

TEST_CASE("a fused Relu keeps NaN") {
  const FencedMatrix lhs(1, 1);
  const Weights weights(1, 1, 1);
  for (const FloatKernels* kernels : runnable_kernels()) {
    FencedMatrix out(1, 1);
    out.fill_whole(1);
    Gemm job = product_of(lhs, weights, out);
    job.epilogue.activation = {UnaryFunction::kRelu};
    kernels->gemm(job);
    CHECK(std::isnan(out.at(0, 0)));
  }
}

TEST_CASE("unpacking panels undoes packing") {
  const Weights weights(21, 3, 4);
  const FencedMatrix plain(21, 12);
  unpack_panels({1, 21, 3, 4}, sizeof(float), weights.panels.data(), plain.data());
  CHECK(plain.values() == weights.plain.values());
}

#if defined(__x86_64__)
TEST_CASE("a product takes denormals for zero, and leaves the thread's mode alone") {
  const volatile float denormal = 1e-40F;
  const float lhs = denormal;
  const std::vector<float> panel(kPanelWidth, 2);
  for (const FloatKernels* kernels : runnable_kernels()) {
    float out = 1;
    kernels->gemm({.extent = {1, 1}, .depth = 1, .lhs = {&lhs}, .panels = panel.data(), .out = {&out}});
    CHECK(out == 0);
    CHECK(denormal * 2 > 0);
  }
}
#endif

}  // namespace
}  // namespace onnxplan::kernels::test
