#include "kernels/entry_points.h"
#include "kernels/simd/vector.h"

namespace onnxplan::kernels::ONNXPLAN_ISA {
namespace {

// The best number that each lane has seen. Numbers compare as integer keys, in which NaN has a place too.
struct Search {
  Extreme wanted;
  Ints key = Ints{} + INT32_MIN;  // No number has this one.
  Ints index{};

  Ints key_of(Vector x) const {
    const auto magnitude = __builtin_bit_cast(Ints, abs(x));
    const Ints ascending = x == x ? (x < 0 ? -magnitude : magnitude) : Ints{} + INT32_MAX;
    return wanted.largest ? ascending : -ascending;
  }

  void see(Ints keys, Ints indices) {
    const Ints wins = wanted.last_of_equals ? keys >= key : keys > key;
    key = wins ? keys : key;
    index = wins ? indices : index;
  }
};

Ints largest_lane(Ints x) {
  const auto larger_lanes = [](Vector a, Vector b) {
    return __builtin_bit_cast(Ints, a) > __builtin_bit_cast(Ints, b) ? a : b;
  };
  return __builtin_bit_cast(Ints, across_lanes(__builtin_bit_cast(Vector, x), larger_lanes));
}

}  // namespace

void search_rows(Extreme wanted, Extent extent, Source in, int64_t* out) {
  Ints lane_numbers{};
  for (size_t lane = 0; lane < kLanes; ++lane) lane_numbers[lane] = static_cast<int32_t>(lane);
  const Ints nothing = Ints{} + INT32_MIN;
  for (size_t row = 0; row < extent.rows; ++row) {
    Search search{wanted};
    for_each_vector(extent.columns, [&](size_t column, auto lanes) ONNXPLAN_INLINE {
      const Ints indices = lane_numbers + static_cast<int32_t>(column);
      const Ints keys = search.key_of(load(in.data + row * in.pitch + column, lanes));
      search.see(indices < static_cast<int32_t>(extent.columns) ? keys : nothing, indices);
    });
    const int32_t sign = wanted.last_of_equals ? 1 : -1;
    out[row] = sign * largest_lane(search.key == largest_lane(search.key) ? sign * search.index : nothing)[0];
  }
}

void search_columns(Extreme wanted, Extent extent, Source in, int64_t* out) {
  for_each_vector(extent.columns, [&](size_t column, auto lanes) {
    Search search{wanted};
    for (size_t row = 0; row < extent.rows; ++row) {
      search.see(search.key_of(load(in.data + row * in.pitch + column, lanes)),
                 Ints{} + static_cast<int32_t>(row));
    }
    for (size_t lane = 0; lane < smaller(kLanes, extent.columns - column); ++lane)
      out[column + lane] = search.index[lane];
  });
}

}  // namespace onnxplan::kernels::ONNXPLAN_ISA
