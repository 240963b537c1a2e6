#include "kernels/float/entry_points.h"
#include "kernels/rows/row_groups.h"
#include "kernels/simd/math.h"

namespace onnxplan::kernels::ONNXPLAN_ISA {
namespace {

constexpr auto kAsItIs = [](Vector x) { return x; };
constexpr auto kAdd = [](Vector a, Vector b) { return a + b; };
constexpr auto kMax = [](Vector a, Vector b) { return max(a, b); };

// Calls body(identity, term, combine) with what makes up a reduction.
ONNXPLAN_INLINE inline void with_parts(Reduction reduction, auto body) {
  switch (reduction) {
    case Reduction::kMin: return body(kInfinity, kAsItIs, [](Vector a, Vector b) { return min(a, b); });
    case Reduction::kProduct: return body(1.0F, kAsItIs, [](Vector a, Vector b) { return a * b; });
    case Reduction::kSumOfMagnitudes: return body(0.0F, [](Vector x) { return abs(x); }, kAdd);
    case Reduction::kSumOfSquares: return body(0.0F, [](Vector x) { return x * x; }, kAdd);
    default: return body(-kInfinity, kAsItIs, kMax);
  }
}

// Combines term(0) to term(count - 1), in four chains that hide the latency of a step.
ONNXPLAN_INLINE inline Vector fold(size_t count, float identity, auto term, auto combine) {
  Vector chains[4] = {splat(identity), splat(identity), splat(identity), splat(identity)};
  size_t index = 0;
  for (; index + 4 <= count; index += 4) {
    ONNXPLAN_UNROLL
    for (size_t chain = 0; chain < 4; ++chain) chains[chain] = combine(chains[chain], term(index + chain));
  }
  for (; index < count; ++index) chains[0] = combine(chains[0], term(index));
  return combine(combine(chains[0], chains[1]), combine(chains[2], chains[3]));
}

// Leaves the lanes to be joined. Batches keep a sum's rounding from growing with the row.
ONNXPLAN_INLINE inline Vector fold_row(size_t count, const float* row, float identity, auto term,
                                       auto combine) {
  constexpr size_t kBatch = 256;
  const size_t vectors = count / kLanes;
  const size_t rest = count % kLanes;
  Vector total = splat(identity);
  if (rest != 0) total = fill_after(term(load(row + vectors * kLanes, first_lanes(rest))), rest, identity);
  for (size_t first = 0; first < vectors; first += kBatch) {
    const auto term_at = [&](size_t vector) { return term(load(row + (first + vector) * kLanes)); };
    total = combine(total, fold(smaller(kBatch, vectors - first), identity, term_at, combine));
  }
  return total;
}

ONNXPLAN_INLINE inline auto merging_by(auto combine) {
  return [combine](Vector a, Vector b) { return combine(zip_low(a, b), zip_high(a, b)); };
}

// The largest number is taken out of the exponentials. If it is not finite, it is the answer.
Vector log_sum_exp(Vector largest, Vector sum) {
  return abs(largest) < kInfinity ? largest + log(sum) : largest;
}

}  // namespace

void reduce_rows(Reduction reduction, Extent extent, Source in, float* out) {
  with_parts(reduction, [&](float identity, auto term, auto combine) {
    for_each_row_group(
        extent.rows,
        [&](size_t row) {
          return fold_row(extent.columns, in.data + row * in.pitch, identity, term, combine);
        },
        merging_by(combine),
        [&](size_t first, size_t count, Vector results) { store(out + first, results, first_lanes(count)); });
  });
  if (reduction != Reduction::kLogSumExp) return;
  const auto weights_of = [&](size_t row) {
    const auto weight = [largest = out[row]](Vector x) { return exp_of_normal_range(x - largest); };
    return fold_row(extent.columns, in.data + row * in.pitch, 0, weight, kAdd);
  };
  for_each_row_group(extent.rows, weights_of, merging_by(kAdd), [&](size_t first, size_t count, Vector sums) {
    store(out + first, log_sum_exp(load(out + first, first_lanes(count)), sums), first_lanes(count));
  });
}

void reduce_columns(Reduction reduction, Extent extent, Source in, float* out) {
  // Few enough rows that their cache lines last from one vector of columns to the next.
  constexpr size_t kBatch = 32;
  with_parts(reduction, [&](float identity, auto term, auto combine) {
    for (size_t first = 0; first < extent.rows; first += kBatch) {
      for_each_vector(extent.columns, [&](size_t column, auto lanes) ONNXPLAN_INLINE {
        const float* from = in.data + first * in.pitch + column;
        const auto term_at = [&](size_t row) { return term(load(from + row * in.pitch, lanes)); };
        const Vector batch = fold(smaller(kBatch, extent.rows - first), identity, term_at, combine);
        store(out + column, first == 0 ? batch : combine(load(out + column, lanes), batch), lanes);
      });
    }
  });
  if (reduction != Reduction::kLogSumExp) return;
  for_each_vector(extent.columns, [&](size_t column, auto lanes) {
    const Vector largest = load(out + column, lanes);
    Vector sum{};
    for (size_t row = 0; row < extent.rows; ++row) {
      sum += exp_of_normal_range(load(in.data + row * in.pitch + column, lanes) - largest);
    }
    store(out + column, log_sum_exp(largest, sum), lanes);
  });
}

}  // namespace onnxplan::kernels::ONNXPLAN_ISA
