#pragma once

#include <optional>

#include "runtime/cpu/calls/kernel_call.h"
#include "runtime/ops/reductions/reduce.h"

namespace onnxplan::cpu {

// A tensor as matrices in which axes [first, last) run along each row if nothing follows them, and else down
// each column.
struct Lines {
  Lines(const Extents& extents, size_t first, size_t last) {
    const auto count = [&](size_t begin, size_t end) {
      return static_cast<size_t>(element_count(extents.slice(begin, end)));
    };
    const size_t inner = count(last, extents.size());
    length = count(first, last);
    are_rows = inner == 1;
    grid = are_rows ? element_grid(1, {count(0, first), length}, Whole::kRows)
                    : element_grid(count(0, first), {length, inner}, Whole::kColumns);
  }

  // Nothing unless the step's axes are known, and are neighbours.
  static std::optional<Lines> reduced_by(const ops::Reduce& op, const PreparedStep& step) {
    const PreparedValue* axes = step.input(1);
    if (axes != nullptr && axes->known == nullptr) return std::nullopt;
    const Tensor listed = axes != nullptr ? axes->known_tensor() : Tensor{};
    const Extents& x = step.input(0)->extents;
    const PerAxis<bool> reduced = op.reduced_axes(x.size(), axes != nullptr ? &listed : nullptr);

    size_t first = 0;
    while (first < x.size() && !reduced[first]) ++first;
    size_t last = first;
    while (last < x.size() && (reduced[last] || x[last] == 1)) ++last;
    if (std::find(reduced.begin() + last, reduced.end(), true) != reduced.end()) return std::nullopt;
    return Lines(x, first, last);
  }

  // A block's rows in a value. Rows of the matrices can have a pitch only if they are the value's own.
  template <class Matrix>
  Matrix locate(Matrix value, const PreparedValue& shape, const Block& block) const {
    if (!has_rows_of(shape)) value.pitch = grid.extent.columns;
    return from(from(value, block.matrix * grid.extent.rows), block);
  }
  bool has_rows_of(const PreparedValue& value) const {
    return static_cast<size_t>(value.row_length()) == grid.extent.columns;
  }

  size_t length;
  bool are_rows;
  Grid grid;
};

}  // namespace onnxplan::cpu
