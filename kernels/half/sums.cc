#include "kernels/half/entry_points.h"
#include "kernels/half/halves.h"

namespace onnxplan::kernels::half {

void sum_rows(Extent extent, HalfSource in, float scale, Half* out) {
  for (size_t row = 0; row < extent.rows; ++row) {
    Widened sum{};
    for_each_half_vector(extent.columns, [&](size_t column, auto lanes) ONNXPLAN_INLINE {
      sum = sum + widen(load(in.data + row * in.pitch + column, lanes));
    });
    store(out + row, splat_half(total_of(sum.low + sum.high) * scale), first_lanes(1));
  }
}

void sum_columns(Extent extent, HalfSource in, float scale, Half* out) {
  // Four vectors are a cache line.
  for_each_half_run<4>(extent.columns, [&]<size_t Vectors>(size_t column, auto lanes) ONNXPLAN_INLINE {
    Widened sums[Vectors] = {};
    for (size_t row = 0; row < extent.rows; ++row) {
      ONNXPLAN_UNROLL
      for (size_t v = 0; v < Vectors; ++v)
        sums[v] = sums[v] + widen(load(in.data + row * in.pitch + column + v * kHalfLanes, lanes));
    }
    ONNXPLAN_UNROLL
    for (size_t v = 0; v < Vectors; ++v) store(out + column + v * kHalfLanes, narrow(sums[v] * scale), lanes);
  });
}

}  // namespace onnxplan::kernels::half
