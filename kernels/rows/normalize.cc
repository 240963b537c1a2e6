// A variance is the mean square of the distances from the mean. The shortcut through the mean of the squares
// would lose every digit where the mean is large.

#include "kernels/float/entry_points.h"
#include "kernels/simd/vector.h"

namespace onnxplan::kernels::ONNXPLAN_ISA {
namespace {

float variance_of(size_t count, const float* row, float mean) {
  constexpr size_t kChains = 4;
  constexpr size_t kBatch = 256 * kLanes;  // As in sums.cc, batches slow the growth of rounding.
  const size_t whole = count / kLanes * kLanes;
  const auto add_square = [&](Vector sum, Vector x) { return mul_add(x - mean, x - mean, sum); };
  Vector total{};
  if (whole < count)
    total = add_square(total, fill_after(load(row + whole, first_lanes(count - whole)), count - whole, mean));
  for (size_t index = 0; index < whole;) {
    const size_t end = smaller(index + kBatch, whole);
    Vector sums[kChains] = {};
    for (; index + kChains * kLanes <= end; index += kChains * kLanes) {
      ONNXPLAN_UNROLL
      for (size_t chain = 0; chain < kChains; ++chain)
        sums[chain] = add_square(sums[chain], load(row + index + chain * kLanes));
    }
    for (; index < end; index += kLanes) sums[0] = add_square(sums[0], load(row + index));
    total += (sums[0] + sums[1]) + (sums[2] + sums[3]);
  }
  return across_lanes(total, [](Vector a, Vector b) { return a + b; })[0] / static_cast<float>(count);
}

void normalize_row(const RowNorm job, size_t row, float mean, float factor) {
  const float* from = job.in.data + row * job.in.pitch;
  float* to = job.out.data + row * job.out.pitch;
  for_each_vector(job.extent.columns, [&](size_t column, auto lanes) ONNXPLAN_INLINE {
    Vector value = (load(from + column, lanes) - mean) * factor;
    if (job.scale != nullptr) value *= load(job.scale + column, lanes);
    if (job.bias != nullptr) value += load(job.bias + column, lanes);
    store(to + column, value, lanes);
  });
}

}  // namespace

void row_moments(Extent extent, Source in, float* means, float* variances) {
  sum_rows(extent, in, static_cast<float>(extent.columns), means);
  for (size_t row = 0; row < extent.rows; ++row) {
    variances[row] = variance_of(extent.columns, in.data + row * in.pitch, means[row]);
  }
}

void column_moments(Extent extent, Source in, float* means, float* variances) {
  const float share = 1 / static_cast<float>(extent.rows);
  sum_columns(extent, in, static_cast<float>(extent.rows), means);
  for_each_vector(extent.columns, [&](size_t column, auto lanes) ONNXPLAN_INLINE {
    const Vector mean = load(means + column, lanes);
    const auto distance = [&](size_t row) { return load(in.data + row * in.pitch + column, lanes) - mean; };
    Vector even = extent.rows % 2 != 0 ? distance(0) * distance(0) : Vector{};
    Vector odd{};
    for (size_t row = extent.rows % 2; row < extent.rows; row += 2) {
      even = mul_add(distance(row), distance(row), even);
      odd = mul_add(distance(row + 1), distance(row + 1), odd);
    }
    store(variances + column, (even + odd) * share, lanes);
  });
}

// Each stage takes a few rows, whose long chains of dependent steps can then overlap.
void normalize_rows(const RowNorm& job) {
  constexpr size_t kRows = 4;
  const size_t columns = job.extent.columns;
  for (size_t first = 0; first < job.extent.rows; first += kRows) {
    const size_t rows = smaller(kRows, job.extent.rows - first);
    const Source in{job.in.data + first * job.in.pitch, job.in.pitch};
    float means[kRows] = {};
    float factors[kRows];
    if (!job.rms) sum_rows({rows, columns}, in, static_cast<float>(columns), means);
    for (size_t row = 0; row < rows; ++row) {
      factors[row] =
          1 / __builtin_sqrtf(variance_of(columns, in.data + row * in.pitch, means[row]) + job.epsilon);
    }
    for (size_t row = 0; row < rows; ++row) normalize_row(job, first + row, means[row], factors[row]);
  }
}

}  // namespace onnxplan::kernels::ONNXPLAN_ISA
