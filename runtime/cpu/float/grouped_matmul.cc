#include "runtime/ops/products/grouped_matmul.h"

#include <algorithm>

#include "kernels/panels.h"
#include "runtime/cpu/calls/kernel_call.h"
#include "runtime/cpu/float/lowerings.h"

namespace onnxplan::cpu {
namespace {

using kernels::kPanelWidth;
using ops::GroupedMatMul;

// A task takes a strip of one group's matrix through all the rows that chose it, so each matrix is read once,
// and one that nothing chose not at all.
class GroupedMatMulCall final : public FloatCall {
 public:
  GroupedMatMulCall(const PreparedStep& step, const GroupedMatMul& op, CpuContext& cpu)
      : FloatCall(step, "grouped gemm", cpu),
        op_(op),
        groups_(step.input(GroupedMatMul::kMatrices)->extents[0]),
        depth_(step.input(GroupedMatMul::kRows)->extents[1]),
        picks_(step.output()->extents[1]),
        columns_(step.output()->extents[2]) {}

  void run(Scratch& scratch) override {
    const ops::SortedChoices sorted(step().input(GroupedMatMul::kChoices)->tensor(), groups_, scratch);
    const PerWorker<float> panels(scratch, pool_, kStrip * depth_);
    const PerWorker<const float*> rows(scratch, pool_, kBlockRows);
    const PerWorker<float> sums(scratch, pool_, kBlockRows * kStrip);
    // Groups count fastest, which spreads the few that a token chose among the workers.
    const size_t tasks = divide_up(columns_, kStrip) * groups_;
    for_each_range(pool_, tasks, operations() / 2, [&](Range range, size_t worker) {
      for (size_t task = range.first; task < range.end(); ++task) {
        const size_t group = task % groups_;
        const size_t first = task / groups_ * kStrip;
        const Strip strip{group, {first, std::min(kStrip, columns_ - first)}};
        const auto positions =
            sorted.positions.subspan(sorted.starts[group], sorted.starts[group + 1] - sorted.starts[group]);
        if (positions.size() < kFewestPackedRows) {
          for (const size_t position : positions) multiply_one(strip, position);
        } else {
          pack(strip, panels[worker]);
          multiply_packed(strip, positions, panels[worker], rows[worker], sums[worker]);
        }
      }
    });
  }

  double operations() const override {
    return 2 * static_cast<double>(step().output()->size()) * static_cast<double>(depth_);
  }

 private:
  static constexpr size_t kStrip = 8 * kPanelWidth;
  static constexpr size_t kBlockRows = 48;
  static constexpr size_t kFewestPackedRows = 3;

  struct Strip {
    size_t group;
    Range columns;
  };

  // From one of the strip's columns on.
  Source matrix_of(const Strip& strip, size_t column = 0) const {
    const float* matrix =
        step().input(GroupedMatMul::kMatrices)->data<float>() + strip.group * depth_ * columns_;
    column += strip.columns.first;
    return op_.rhs_transposed ? from(Source{matrix, depth_}, column)
                              : from(Source{matrix, columns_}, 0, column);
  }
  const float* row_at(size_t position) const {
    return step().input(GroupedMatMul::kRows)->data<float>() + position / picks_ * depth_;
  }
  float* result_at(const Strip& strip, size_t position) const {
    return step().output()->data<float>() + position * columns_ + strip.columns.first;
  }

  void multiply_one(const Strip& strip, size_t position) const {
    float* out = result_at(strip, position);
    if (op_.rhs_transposed) {
      kernels_.dot_rows({strip.columns.count, depth_}, matrix_of(strip), row_at(position), out);
    } else {
      kernels_.weigh_rows({depth_, strip.columns.count}, matrix_of(strip), row_at(position), out);
    }
  }

  void pack(const Strip& strip, float* panels) const {
    for (size_t column = 0; column < strip.columns.count; column += kPanelWidth) {
      const Destination panel{panels + column * depth_, kPanelWidth};
      const size_t width = std::min(kPanelWidth, strip.columns.count - column);
      if (width < kPanelWidth) std::fill_n(panel.data, depth_ * kPanelWidth, 0.0F);
      if (op_.rhs_transposed) {
        kernels_.transpose({width, depth_}, matrix_of(strip, column), panel);
      } else {
        kernels_.unary({}, {depth_, width}, matrix_of(strip, column), panel);
      }
    }
  }

  void multiply_packed(const Strip& strip, std::span<const size_t> positions, const float* panels,
                       const float** rows, float* sums) const {
    for_each_piece({0, positions.size()}, kBlockRows, [&](Range block) {
      for (size_t row = 0; row < block.count; ++row) rows[row] = row_at(positions[block.first + row]);
      kernels_.gemm({.extent = {block.count, strip.columns.count},
                     .depth = depth_,
                     .row_table = rows,
                     .panels = panels,
                     .panel_pitch = depth_ * kPanelWidth,
                     .out = {sums, kStrip}});
      for (size_t row = 0; row < block.count; ++row)
        std::copy_n(sums + row * kStrip, strip.columns.count, result_at(strip, positions[block.first + row]));
    });
  }

  const GroupedMatMul& op_;
  size_t groups_;
  size_t depth_;
  size_t picks_;
  size_t columns_;
};

}  // namespace

CallPtr lower_grouped_matmul(const PreparedStep& step, CpuContext& cpu) {
  const auto* op = step.op<GroupedMatMul>();
  if (op == nullptr || !is_float(*step.input(GroupedMatMul::kMatrices)) || !is_float(*step.output()))
    return nullptr;
  return std::make_unique<GroupedMatMulCall>(step, *op, cpu);
}

}  // namespace onnxplan::cpu
