#include "runtime/ops/products/det.h"

#include <algorithm>
#include <cmath>

namespace onnxplan::ops {
namespace {

// Gaussian elimination with partial pivoting.
double determinant(std::span<double> matrix, size_t order) {
  const auto row = [&](size_t index) { return matrix.data() + index * order; };
  double product = 1;
  for (size_t step = 0; step < order; ++step) {
    size_t pivot = step;
    for (size_t other = step + 1; other < order; ++other) {
      if (std::abs(row(other)[step]) > std::abs(row(pivot)[step])) pivot = other;
    }
    if (row(pivot)[step] == 0) return 0;
    if (pivot != step) {
      std::swap_ranges(row(step), row(step + 1), row(pivot));
      product = -product;
    }
    product *= row(step)[step];
    for (size_t other = step + 1; other < order; ++other) {
      const double factor = row(other)[step] / row(step)[step];
      for (size_t column = step + 1; column < order; ++column)
        row(other)[column] -= factor * row(step)[column];
    }
  }
  return product;
}

}  // namespace

void Det::infer(Operands in, Results out) const {
  require_float(in[0], "the input");
  require_min_rank(in[0], 2, "the input");
  const Shape& x = in[0].dims();
  require(!differ(x[x.size() - 2], x.back()), "the input is {}, expected square matrices", in[0].type());
  out[0].shape = x.slice(0, x.size() - 2);
}

void Det::run(Inputs in, Outputs out, Scratch& scratch) const {
  const auto order = static_cast<size_t>(in[0].extents.back());
  const std::span<double> matrix = scratch.take<double>(order * order);
  for (size_t at = 0; at < out[0].size(); ++at) {
    in[0].read(at * matrix.size(), matrix);
    out[0].set(at, determinant(matrix, order));
  }
}

}  // namespace onnxplan::ops
