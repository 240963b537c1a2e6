// A vector times a matrix that is read where it lies: for one vector, packing would cost more than the
// product.

#include "kernels/float/entry_points.h"
#include "kernels/simd/vector.h"

namespace onnxplan::kernels::ONNXPLAN_ISA {
namespace {

// Sums that are under way at once, to hide the latency of an addition.
constexpr size_t kChains = 4;

template <size_t Rows>
void dot_some_rows(size_t columns, Source in, const float* vector, float* out) {
  Vector sums[Rows] = {};
  for_each_vector(columns, [&](size_t column, auto lanes) ONNXPLAN_INLINE {
    const Vector factors = load(vector + column, lanes);
    ONNXPLAN_UNROLL
    for (size_t row = 0; row < Rows; ++row) {
      sums[row] = mul_add(load(in.data + row * in.pitch + column, lanes), factors, sums[row]);
    }
  });
  ONNXPLAN_UNROLL
  for (size_t row = 0; row < Rows; ++row)
    out[row] = across_lanes(sums[row], [](Vector a, Vector b) { return a + b; })[0];
}

template <size_t Vectors>
void weigh_some_columns(size_t rows, Source in, const float* weights, float* out, auto lanes) {
  Vector sums[Vectors] = {};
  for (size_t row = 0; row < rows; ++row) {
    ONNXPLAN_UNROLL
    for (size_t v = 0; v < Vectors; ++v) {
      sums[v] = mul_add(load(in.data + row * in.pitch + v * kLanes, lanes), weights[row], sums[v]);
    }
  }
  ONNXPLAN_UNROLL
  for (size_t v = 0; v < Vectors; ++v) store(out + v * kLanes, sums[v], lanes);
}

}  // namespace

void dot_rows(Extent extent, Source in, const float* vector, float* out) {
  size_t row = 0;
  for (; row + kChains <= extent.rows; row += kChains) {
    dot_some_rows<kChains>(extent.columns, {in.data + row * in.pitch, in.pitch}, vector, out + row);
  }
  for (; row < extent.rows; ++row)
    dot_some_rows<1>(extent.columns, {in.data + row * in.pitch}, vector, out + row);
}

void weigh_rows(Extent extent, Source in, const float* weights, float* out) {
  size_t done = 0;
  for (; done + kChains * kLanes <= extent.columns; done += kChains * kLanes) {
    weigh_some_columns<kChains>(extent.rows, {in.data + done, in.pitch}, weights, out + done, AllLanes{});
  }
  for_each_vector(extent.columns - done, [&](size_t column, auto lanes) {
    weigh_some_columns<1>(extent.rows, {in.data + done + column, in.pitch}, weights, out + done + column,
                          lanes);
  });
}

}  // namespace onnxplan::kernels::ONNXPLAN_ISA
