#include "runtime/cpu/calls/elementwise.h"

#include "runtime/tensor/strides.h"

namespace onnxplan::cpu {
namespace {

double element_cost(ElementType type) { return static_cast<double>(size_of(type)) * kElementCost / 2; }

class MapCall final : public Call {
 public:
  MapCall(const PreparedStep& step, ElementType type, std::string_view method, CpuContext& cpu, Map map)
      : Call(step, kernel_name(type, method, cpu)),
        map_(std::move(map)),
        cost_(element_cost(type)),
        pool_(cpu.pool) {}

  void run(Scratch& /*scratch*/) override {
    const Rows in = Rows::of(step().input(0));
    const Rows out = Rows::of(&result());
    // Dense values count as one long row, and so short rows still fill vectors.
    const bool is_dense = step().input(0)->is_dense() && result().is_dense();
    const Grid grid = element_grid(1, is_dense ? Extent{1, result().size()} : extent_of(result()));
    for_each_block(pool_, grid, cost_, [&](const Block& block) { run_block(block, in, out); });
  }

  Cuts cuts() const override { return {.by_rows = true, .channel_step = kPanelWidth}; }
  void compute(const Region& region, Rows in, Rows out, std::byte* /*memory*/) override {
    run_block({0, region.pixels_in(result()), region.channels}, in, out);
  }

  bool accepts_pitch(const PreparedValue& value) const override { return &value != step().input(1); }
  bool may_overwrite(const PreparedValue& input) const override { return &input != step().input(1); }

 private:
  void run_block(const Block& block, Rows in, Rows out) const {
    map_(block.extent(), in.from(block.rows.first, block.columns.first),
         out.from(block.rows.first, block.columns.first));
  }

  Map map_;
  double cost_;
  ThreadPool& pool_;
};

// The strides that read a value, pitch and all, as if it had been broadcast to `extents`.
Strides strides_within(const PreparedValue& value, const Extents& extents) {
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

class BinaryCall final : public Call {
 public:
  BinaryCall(const PreparedStep& step, const PreparedValue& b, CpuContext& cpu, Combine combine)
      : Call(step, kernel_name(b.element, "binary", cpu)),
        a_(*step.input(0)),
        b_(b),
        combine_(std::move(combine)),
        pool_(cpu.pool) {}

  void run(Scratch& /*scratch*/) override {
    const PreparedValue& out = result();
    if (!layout_ || layout_->pitches != std::array{a_.pitch, b_.pitch, out.pitch})
      layout_.emplace(a_, b_, out);
    const size_t width = size_of(out.element);
    for_each_block(pool_, layout_->grid, element_cost(out.element), [&](const Block& block) {
      const Index index = index_at(static_cast<int64_t>(block.matrix), layout_->outer);
      const auto side = [&](size_t which, const PreparedValue& value) {
        return Side{{value.data() + layout_->offset(which, index, block) * width,
                     layout_->row_pitches[which] * width, width},
                    layout_->one_per_row[which]};
      };
      combine_(block.extent(), side(0, a_), side(1, b_), side(2, out).rows);
    });
  }

  bool accepts_pitch(const PreparedValue& /*value*/) const override { return true; }
  bool may_overwrite(const PreparedValue& /*input*/) const override { return true; }

 private:
  const PreparedValue& a_;
  const PreparedValue& b_;
  Combine combine_;
  ThreadPool& pool_;
  std::optional<BinaryLayout> layout_;
};

}  // namespace

CallPtr map_call(const PreparedStep& step, ElementType type, std::string_view method, CpuContext& cpu,
                 Map map) {
  return std::make_unique<MapCall>(step, type, method, cpu, std::move(map));
}

CallPtr binary_call(const PreparedStep& step, const PreparedValue& b, CpuContext& cpu, Combine combine) {
  return std::make_unique<BinaryCall>(step, b, cpu, std::move(combine));
}

}  // namespace onnxplan::cpu
