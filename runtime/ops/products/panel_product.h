#pragma once

#include <array>
#include <span>

#include "runtime/base/scratch.h"
#include "runtime/tensor/tensor.h"

// The arithmetic of the reference products and convolutions. T is double, or uint64_t, whose wrapping sums
// are right for every integer type.
namespace onnxplan::ops {

// Columns are taken this many at a time, so that their sums stay in registers.
inline constexpr size_t kPanelWidth = 8;

template <class T>
using PanelRow = std::array<T, kPanelWidth>;

// The sum over k of factors[k * stride] * panel[k].
template <class T>
PanelRow<T> weigh_rows(const T* factors, size_t stride, std::span<PanelRow<T>> panel) {
  PanelRow<T> sums{};
  for (size_t k = 0; k < panel.size(); ++k) {
#pragma GCC unroll 8
    for (size_t column = 0; column < kPanelWidth; ++column)
      sums[column] += factors[k * stride] * panel[k][column];
  }
  return sums;
}

// A matrix inside a tensor.
struct MatrixAt {
  const Tensor& tensor;
  size_t first = 0;
  bool transposed = false;
};

// Multiplies [rows, depth] by [depth, columns], any number of times in the same memory.
template <class T>
class MatrixProduct {
 public:
  MatrixProduct(int64_t rows, int64_t depth, int64_t columns, Scratch& scratch);

  // The result is valid until the next call.
  std::span<T> operator()(const MatrixAt& lhs, const MatrixAt& rhs);

 private:
  void fill_panel(const MatrixAt& rhs, size_t first_column, size_t width);

  size_t rows_;
  size_t columns_;
  std::span<T> lhs_;
  std::span<T> column_;
  std::span<PanelRow<T>> panel_;
  std::span<T> result_;
};

}  // namespace onnxplan::ops
