#include "runtime/cpu/transpose_layout.h"

namespace onnxplan::cpu {

TransposeLayout::TransposeLayout(const ops::Transpose& op, const Extents& input, size_t element_bytes) {
  const Strides dense = dense_strides(input);
  for (const int64_t axis : op.permutation(dense.size())) {
    outer_.push_back(input[static_cast<size_t>(axis)]);
    in_strides_.push_back(dense[static_cast<size_t>(axis)]);
  }
  out_strides_ = dense_strides(outer_);
  coalesce(outer_, {&in_strides_, &out_strides_});

  const auto column_axis =
      static_cast<size_t>(std::min_element(in_strides_.begin(), in_strides_.end()) - in_strides_.begin());
  is_copy_ = column_axis + 1 == outer_.size();
  const Axis columns = take_axis(column_axis);
  const Axis rows = outer_.empty() ? Axis{} : take_axis(outer_.size() - 1);
  in_pitch_ = rows.in_stride;
  out_pitch_ = is_copy_ ? rows.out_stride : columns.out_stride;
  const Whole whole = is_copy_ ? Whole::kNeither : Whole::kColumns;
  grid_ = element_grid(static_cast<size_t>(element_count(outer_)), {rows.length, columns.length}, whole);
  if (!is_copy_ && rows.length > columns.length) {
    grid_.step.rows = kAlignment / element_bytes;  // Between the output's cache lines.
    grid_.parts = {divide_up(rows.length, 4 * grid_.step.rows), 1};
  }
}

TransposeLayout::Axis TransposeLayout::take_axis(size_t axis) {
  const Axis taken{static_cast<size_t>(outer_[axis]), static_cast<size_t>(in_strides_[axis]),
                   static_cast<size_t>(out_strides_[axis])};
  outer_.erase(axis);
  in_strides_.erase(axis);
  out_strides_.erase(axis);
  return taken;
}

}  // namespace onnxplan::cpu
