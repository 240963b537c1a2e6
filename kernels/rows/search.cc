#include "kernels/float/entry_points.h"
#include "kernels/rows/row_groups.h"

namespace onnxplan::kernels::ONNXPLAN_ISA {
namespace {

constexpr int32_t kNoKey = INT32_MIN;  // Less than that of any number.

// Numbers compare as integers, among which NaN has a place too. The wanted one has the largest.
Ints key_of(Extreme wanted, Vector x) {
  const auto magnitude = __builtin_bit_cast(Ints, abs(x));
  const Ints ascending = x == x ? (x < 0 ? -magnitude : magnitude) : Ints{} + INT32_MAX;
  return wanted.largest ? ascending : -ascending;
}

// A candidate in each lane.
struct Best {
  Ints key;
  Ints index;
};

// `later` has the higher indices.
Best better_of(Extreme wanted, Best earlier, Best later) {
  const Ints index = wanted.last_of_equals ? (later.key >= earlier.key ? later.index : earlier.index)
                                           : (later.key > earlier.key ? later.index : earlier.index);
  return {later.key > earlier.key ? later.key : earlier.key, index};
}

Best merged(Extreme wanted, Best a, Best b) {
  const auto zipped = [&](auto zip) {
    const auto zip_ints = [&](Ints x, Ints y) {
      return __builtin_bit_cast(Ints, zip(__builtin_bit_cast(Vector, x), __builtin_bit_cast(Vector, y)));
    };
    return Best{zip_ints(a.key, b.key), zip_ints(a.index, b.index)};
  };
  const Best low = zipped([](Vector x, Vector y) { return zip_low(x, y); });
  const Best high = zipped([](Vector x, Vector y) { return zip_high(x, y); });
  const Ints later = high.index > low.index ? high.index : low.index;
  const Ints of_equals = wanted.last_of_equals ? later : low.index ^ high.index ^ later;
  const Ints index = high.key > low.key ? high.index : low.index;
  return {high.key > low.key ? high.key : low.key, high.key == low.key ? of_equals : index};
}

void store_indices(int64_t* out, size_t count, Best best) {
  for (size_t lane = 0; lane < count; ++lane) out[lane] = best.index[lane];
}

}  // namespace

void search_rows(Extreme wanted, Extent extent, Source in, int64_t* out) {
  Ints lane_numbers{};
  for (size_t lane = 0; lane < kLanes; ++lane) lane_numbers[lane] = static_cast<int32_t>(lane);
  const auto best_in = [&](size_t row) {
    Best best{Ints{} + kNoKey, Ints{}};
    for_each_vector(extent.columns, [&](size_t column, auto lanes) ONNXPLAN_INLINE {
      const Ints indices = lane_numbers + static_cast<int32_t>(column);
      const Ints keys = key_of(wanted, load(in.data + row * in.pitch + column, lanes));
      best =
          better_of(wanted, best, {indices < static_cast<int32_t>(extent.columns) ? keys : kNoKey, indices});
    });
    return best;
  };
  for_each_row_group(
      extent.rows, best_in, [&](Best a, Best b) { return merged(wanted, a, b); },
      [&](size_t first, size_t count, Best best) { store_indices(out + first, count, best); });
}

void search_columns(Extreme wanted, Extent extent, Source in, int64_t* out) {
  for_each_vector(extent.columns, [&](size_t column, auto lanes) {
    Best best{Ints{} + kNoKey, Ints{}};
    for (size_t row = 0; row < extent.rows; ++row) {
      const Ints keys = key_of(wanted, load(in.data + row * in.pitch + column, lanes));
      best = better_of(wanted, best, {keys, Ints{} + static_cast<int32_t>(row)});
    }
    store_indices(out + column, smaller(kLanes, extent.columns - column), best);
  });
}

}  // namespace onnxplan::kernels::ONNXPLAN_ISA
