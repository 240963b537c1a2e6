#pragma once

#include <cstddef>

#include "kernels/matrix.h"

namespace onnxplan::kernels {

// out = epilogue(lhs * weights). Each sum starts from its bias and adds its products in order, so it has the
// same bits whichever rows and columns it is computed with.
struct Gemm {
  Extent extent;     // Of the output.
  size_t depth = 0;  // Products in one tap.
  size_t taps = 1;

  // A plain product gives `lhs`. A convolution gives `row_table`, [taps][rows], and each row starts
  // `table_offset` floats after its entry.
  Source lhs;
  const float* const* row_table = nullptr;
  size_t table_offset = 0;

  const float* panels = nullptr;        // See kernels/panels.h.
  size_t panel_pitch = 0;               // Floats from one panel to the next.
  const size_t* weight_taps = nullptr;  // The panels' tap for each tap here. Null takes them in order.

  Epilogue epilogue;
  Destination out;
};

inline constexpr size_t kFewestGatheredRows = 8;

}  // namespace onnxplan::kernels
