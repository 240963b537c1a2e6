#pragma once

#include <array>

#include "runtime/cpu/machine/work_split.h"
#include "runtime/exec/prepared_step.h"
#include "runtime/tensor/strides.h"

namespace onnxplan::cpu {

// The strides that read a value, pitch and all, as if it had been broadcast to `extents`.
inline Strides strides_within(const PreparedValue& value, const Extents& extents) {
  Strides strides = broadcast_strides(value.extents, extents);
  for (size_t axis = 0; axis + 1 < strides.size(); ++axis)
    strides[axis] = strides[axis] / value.row_length() * value.pitch;
  return strides;
}

// Two inputs and an output as matrices: the last two axes that remain after merging. Along the columns each
// is contiguous or, for one input, constant.
struct BinaryLayout {
  BinaryLayout(const PreparedValue& a, const PreparedValue& b, const PreparedValue& out)
      : pitches{a.pitch, b.pitch, out.pitch},
        outer(out.extents),
        strides{strides_within(a, outer), strides_within(b, outer), strides_within(out, outer)} {
    coalesce(outer, {&strides[0], &strides[1], &strides[2]});
    const bool has_columns = strides[0].back() <= 1 && strides[1].back() <= 1 && strides[2].back() == 1;
    kernels::Extent extent{1, 1};
    if (has_columns) {
      extent.columns = take_last_axis([&](size_t side, int64_t stride) { one_per_row[side] = stride == 0; });
    }
    if (!outer.empty()) {
      extent.rows = take_last_axis(
          [&](size_t side, int64_t stride) { row_pitches[side] = static_cast<size_t>(stride); });
    }
    if (one_per_row[0] && one_per_row[1]) one_per_row = {};
    grid = element_grid(static_cast<size_t>(element_count(outer)), extent);
  }

  size_t take_last_axis(const auto& use_stride) {
    for (size_t side = 0; side < 3; ++side) {
      use_stride(side, strides[side].back());
      strides[side].pop_back();
    }
    const auto length = static_cast<size_t>(outer.back());
    outer.pop_back();
    return length;
  }

  size_t offset(size_t side, const Index& index, const Block& block) const {
    return static_cast<size_t>(offset_of(index, strides[side])) + block.rows.first * row_pitches[side] +
           (one_per_row[side] ? 0 : block.columns.first);
  }

  std::array<int64_t, 3> pitches;  // Of the values, when this was worked out.
  Extents outer;
  std::array<Strides, 3> strides;
  std::array<size_t, 3> row_pitches{};
  std::array<bool, 3> one_per_row{};
  Grid grid;
};

}  // namespace onnxplan::cpu
