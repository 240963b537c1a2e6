#include "runtime/ops/products/panel_product.h"

#include <algorithm>

namespace onnxplan::ops {

template <class T>
MatrixProduct<T>::MatrixProduct(int64_t rows, int64_t depth, int64_t columns, Scratch& scratch)
    : rows_(rows),
      columns_(columns),
      lhs_(scratch.take<T>(rows * depth)),
      column_(scratch.take<T>(depth)),
      panel_(scratch.take<PanelRow<T>>(depth)),
      result_(scratch.take<T>(rows * columns)) {}

template <class T>
void MatrixProduct<T>::fill_panel(const MatrixAt& rhs, size_t first_column, size_t width) {
  const size_t depth = panel_.size();
  if (width < kPanelWidth) std::fill(panel_.begin(), panel_.end(), PanelRow<T>{});
  if (rhs.transposed) {
    for (size_t column = 0; column < width; ++column) {
      rhs.tensor.read(rhs.first + (first_column + column) * depth, column_);
      for (size_t k = 0; k < depth; ++k) panel_[k][column] = column_[k];
    }
  } else {
    for (size_t k = 0; k < depth; ++k) {
      rhs.tensor.read(rhs.first + k * columns_ + first_column, std::span(panel_[k].data(), width));
    }
  }
}

template <class T>
std::span<T> MatrixProduct<T>::operator()(const MatrixAt& lhs, const MatrixAt& rhs) {
  if (panel_.empty()) {
    std::fill(result_.begin(), result_.end(), T{});
    return result_;
  }
  lhs.tensor.read(lhs.first, lhs_);
  const size_t row_stride = lhs.transposed ? 1 : panel_.size();
  const size_t depth_stride = lhs.transposed ? rows_ : 1;
  for (size_t column = 0; column < columns_; column += kPanelWidth) {
    const size_t width = std::min(kPanelWidth, columns_ - column);
    fill_panel(rhs, column, width);
    for (size_t row = 0; row < rows_; ++row) {
      const PanelRow<T> sums = weigh_rows(&lhs_[row * row_stride], depth_stride, panel_);
      std::copy_n(sums.begin(), width, &result_[row * columns_ + column]);
    }
  }
  return result_;
}

template class MatrixProduct<double>;
template class MatrixProduct<uint64_t>;

}  // namespace onnxplan::ops
