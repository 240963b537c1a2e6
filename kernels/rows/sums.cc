// Sums are taken in batches, and the batches then added: rounding grows far slower than in one long chain.

#include "kernels/float/entry_points.h"
#include "kernels/simd/vector.h"

namespace onnxplan::kernels::ONNXPLAN_ISA {
namespace {

// The sum of term(0) to term(count - 1), in four chains that hide the latency of an addition.
ONNXPLAN_INLINE inline Vector sum_of(size_t count, auto term) {
  Vector sums[4] = {};
  size_t index = 0;
  for (; index + 4 <= count; index += 4) {
    ONNXPLAN_UNROLL
    for (size_t chain = 0; chain < 4; ++chain) sums[chain] += term(index + chain);
  }
  for (; index < count; ++index) sums[0] += term(index);
  return (sums[0] + sums[1]) + (sums[2] + sums[3]);
}

}  // namespace

void sum_rows(Extent extent, Source in, float divisor, float* out) {
  constexpr size_t kBatch = 256;
  const size_t vectors = extent.columns / kLanes;
  const size_t rest = extent.columns % kLanes;
  for (size_t row = 0; row < extent.rows; ++row) {
    const float* from = in.data + row * in.pitch;
    Vector sum = rest != 0 ? load(from + vectors * kLanes, first_lanes(rest)) : Vector{};
    for (size_t first = 0; first < vectors; first += kBatch) {
      sum += sum_of(smaller(kBatch, vectors - first),
                    [&](size_t v) { return load(from + (first + v) * kLanes); });
    }
    out[row] = across_lanes(sum, [](Vector a, Vector b) { return a + b; })[0] / divisor;
  }
}

void sum_columns(Extent extent, Source in, float divisor, float* out) {
  // Few enough rows that their cache lines last from one vector of columns to the next.
  constexpr size_t kBatch = 32;
  for_each_vector(extent.columns, [&](size_t column, auto lanes) { store(out + column, Vector{}, lanes); });
  for (size_t first = 0; first < extent.rows; first += kBatch) {
    const size_t rows = smaller(kBatch, extent.rows - first);
    const bool divides = first + rows == extent.rows && divisor != 1;
    for_each_vector(extent.columns, [&](size_t column, auto lanes) ONNXPLAN_INLINE {
      const float* from = in.data + first * in.pitch + column;
      const Vector sum = sum_of(rows, [&](size_t row) { return load(from + row * in.pitch, lanes); });
      const Vector total = load(out + column, lanes) + sum;
      store(out + column, divides ? total / divisor : total, lanes);
    });
  }
}

}  // namespace onnxplan::kernels::ONNXPLAN_ISA
