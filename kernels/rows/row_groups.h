#pragma once

#include "kernels/simd/vector.h"

namespace onnxplan::kernels::ONNXPLAN_ISA {

// Reduces rows kLanes at a time. Joining the lanes of a whole group takes one step a row, where a row alone
// takes one for each halving, and that is most of a short row's work.
//
// partial(row) leaves a row's results spread over lanes. merge(a, b) joins each lane with the one half a
// vector on, and interleaves the two sides' results. finish(first, count, results) gets one lane for each
// row.
ONNXPLAN_INLINE inline void for_each_row_group(size_t rows, auto partial, auto merge, auto finish) {
  for (size_t first = 0; first < rows; first += kLanes) {
    const size_t count = smaller(kLanes, rows - first);
    decltype(partial(first)) group[kLanes];
    for (size_t row = 0; row < kLanes; ++row) group[row] = row < count ? partial(first + row) : group[0];
    ONNXPLAN_UNROLL
    for (size_t half = kLanes / 2; half > 0; half /= 2) {
      for (size_t row = 0; row < half; ++row) group[row] = merge(group[row], group[row + half]);
    }
    finish(first, count, group[0]);
  }
}

}  // namespace onnxplan::kernels::ONNXPLAN_ISA
