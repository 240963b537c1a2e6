#include "kernels/half/entry_points.h"
#include "kernels/half/halves.h"

namespace onnxplan::kernels::half {
namespace {

// Calls visit(first) for vectors that cover `count`. The last one overlaps its neighbour.
ONNXPLAN_INLINE inline void for_each_side(size_t count, auto visit) {
  for (size_t first = 0; first < count; first += kHalfLanes) visit(smaller(first, count - kHalfLanes));
}

// Zipping the two halves of the rows, once for each bit of their count, leaves them transposed.
template <size_t Rows>
ONNXPLAN_INLINE inline void transpose_block(HalfSource in, HalfDestination out) {
  Halves rows[Rows];
  ONNXPLAN_UNROLL
  for (size_t row = 0; row < Rows; ++row) rows[row] = load(in.data + row * in.pitch);
  ONNXPLAN_UNROLL
  for (size_t bit = 1; bit < Rows; bit *= 2) {
    Halves zipped[Rows];
    ONNXPLAN_UNROLL
    for (size_t row = 0; row < Rows / 2; ++row) {
      zipped[2 * row] = zip_low(rows[row], rows[row + Rows / 2]);
      zipped[2 * row + 1] = zip_high(rows[row], rows[row + Rows / 2]);
    }
    ONNXPLAN_UNROLL
    for (size_t row = 0; row < Rows; ++row) rows[row] = zipped[row];
  }
  ONNXPLAN_UNROLL
  for (size_t row = 0; row < Rows; ++row) store(out.data + row * out.pitch, rows[row]);
}

// A few rows become dense pixels, such as the planes of a picture or the groups of a channel shuffle.
template <size_t Rows>
void interleave_rows(size_t columns, HalfSource in, Half* out) {
  for_each_side(columns, [&](size_t column) ONNXPLAN_INLINE {
    const Half* from = in.data + column;
    if constexpr (Rows == 3) {
      store_interleaved(out + Rows * column, load(from), load(from + in.pitch), load(from + 2 * in.pitch));
    } else {
      transpose_block<Rows>({from, in.pitch}, {out + Rows * column, kHalfLanes});
    }
  });
}

}  // namespace

void transpose(Extent extent, HalfSource in, HalfDestination out) {
  if (extent.columns >= kHalfLanes) {
    if (extent.rows == 2 && out.pitch == 2) return interleave_rows<2>(extent.columns, in, out.data);
    if (extent.rows == 3 && out.pitch == 3) return interleave_rows<3>(extent.columns, in, out.data);
    if (extent.rows == 4 && out.pitch == 4) return interleave_rows<4>(extent.columns, in, out.data);
    if (extent.rows >= kHalfLanes) {
      return for_each_side(extent.columns, [&](size_t column) ONNXPLAN_INLINE {
        for_each_side(extent.rows, [&](size_t row) ONNXPLAN_INLINE {
          transpose_block<kHalfLanes>({in.data + row * in.pitch + column, in.pitch},
                                      {out.data + column * out.pitch + row, out.pitch});
        });
      });
    }
  }
  for (size_t row = 0; row < extent.rows; ++row) {
    for (size_t column = 0; column < extent.columns; ++column)
      out.data[column * out.pitch + row] = in.data[row * in.pitch + column];
  }
}

}  // namespace onnxplan::kernels::half
