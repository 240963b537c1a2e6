#include "runtime/cpu/calls/transposition.h"

namespace onnxplan::cpu {

Transposition::Transposition(const Permutation& perm, const Extents& input, size_t width) : width_(width) {
  const Strides dense = dense_strides(input);
  for (const int64_t axis : perm) {
    outer_.push_back(input[static_cast<size_t>(axis)]);
    in_strides_.push_back(dense[static_cast<size_t>(axis)]);
  }
  out_strides_ = dense_strides(outer_);
  coalesce(outer_, {&in_strides_, &out_strides_});

  const auto column_axis =
      static_cast<size_t>(std::min_element(in_strides_.begin(), in_strides_.end()) - in_strides_.begin());
  is_copy_ = column_axis + 1 == outer_.size();
  const Axis columns = take_axis(column_axis);
  const Axis rows = outer_.empty() ? Axis{} : take_axis(outer_.size() - 1);
  in_pitch_ = rows.in_stride;
  out_pitch_ = is_copy_ ? rows.out_stride : columns.out_stride;
  const Whole whole = is_copy_ ? Whole::kNeither : Whole::kColumns;
  grid_ = element_grid(static_cast<size_t>(element_count(outer_)), {rows.length, columns.length}, whole);
  if (!is_copy_ && rows.length > columns.length) {
    grid_.step.rows = kAlignment / width;  // Between the output's cache lines.
    grid_.parts = {divide_up(rows.length, 4 * grid_.step.rows), 1};
  }
}

Transposition::Axis Transposition::take_axis(size_t axis) {
  const Axis taken{static_cast<size_t>(outer_[axis]), static_cast<size_t>(in_strides_[axis]),
                   static_cast<size_t>(out_strides_[axis])};
  outer_.erase(axis);
  in_strides_.erase(axis);
  out_strides_.erase(axis);
  return taken;
}

void Transposition::run(CpuContext& cpu, std::byte* in, std::byte* out) const {
  const auto bytes = static_cast<double>(grid_.matrices * grid_.extent.rows * grid_.extent.columns * width_);
  for_each_range(cpu.pool, grid_.size(), bytes * kElementCost / 4, [&](Range blocks, size_t /*worker*/) {
    size_t matrix = grid_.block(blocks.first).matrix;
    Index index = index_at(static_cast<int64_t>(matrix), outer_);
    for (size_t at = blocks.first; at < blocks.end(); ++at) {
      const auto [next, rows, columns] = grid_.block(at);
      if (std::exchange(matrix, next) != next) advance(index, outer_);
      const Rows source = Rows{in, in_pitch_ * width_, width_}.from(0, offset_of(index, in_strides_));
      const Rows to = Rows{out, out_pitch_ * width_, width_}.from(0, offset_of(index, out_strides_));
      move(cpu, {rows.count, columns.count}, source.from(rows.first, columns.first),
           is_copy_ ? to.from(rows.first, columns.first) : to.from(columns.first, rows.first));
    }
  });
}

void Transposition::move(const CpuContext& cpu, Extent extent, Rows in, Rows out) const {
  if (width_ == 1) {
    if (is_copy_) return cpu.bytes->copy(extent, in.as<ByteSource>(), 0, out.as<ByteDestination>());
    cpu.bytes->transpose(extent, in.as<ByteSource>(), out.as<ByteDestination>());
  } else if (width_ == sizeof(Half)) {
    if (is_copy_) return cpu.halves->unary({}, extent, in.as<HalfSource>(), out.as<HalfDestination>());
    cpu.halves->transpose(extent, in.as<HalfSource>(), out.as<HalfDestination>());
  } else {
    if (is_copy_) return cpu.floats.unary({}, extent, in.as<Source>(), out.as<Destination>());
    cpu.floats.transpose(extent, in.as<Source>(), out.as<Destination>());
  }
}

}  // namespace onnxplan::cpu
