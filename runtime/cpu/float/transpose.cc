#include "runtime/ops/movement/transpose.h"

#include <utility>

#include "runtime/cpu/float/float_call.h"
#include "runtime/cpu/float/lowerings.h"
#include "runtime/tensor/strides.h"

namespace onnxplan::cpu {
namespace {

// Any permutation is a batch of matrices, each copied or transposed. Their columns run along the input's last
// axis, and their rows along the output's last axis but for that one.
class TransposeCall final : public FloatCall {
 public:
  TransposeCall(const PreparedStep& step, const ops::Transpose& op, CpuContext& cpu)
      : FloatCall(step, "transpose", cpu),
        outer_(step.output()->extents),
        out_strides_(dense_strides(outer_)) {
    const Strides dense = dense_strides(step.input(0)->extents);
    for (const int64_t axis : op.permutation(dense.size()))
      in_strides_.push_back(dense[static_cast<size_t>(axis)]);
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
      grid_.step.rows = kRowStep;
      grid_.parts = {divide_up(rows.length, 4 * kRowStep), 1};
    }
  }

  void run(Scratch& /*scratch*/) override {
    const double cost = static_cast<double>(step().output()->size()) * kElementCost;
    for_each_range(machine_.pool, grid_.size(), cost, [&](Range blocks, size_t /*worker*/) {
      size_t matrix = grid_.block(blocks.first).matrix;
      Index index = index_at(static_cast<int64_t>(matrix), outer_);
      for (size_t at = blocks.first; at < blocks.end(); ++at) {
        const Block block = grid_.block(at);
        if (std::exchange(matrix, block.matrix) != block.matrix) advance(index, outer_);
        move(block, {step().input(0)->data<float>() + offset_of(index, in_strides_), in_pitch_},
             {step().output()->data<float>() + offset_of(index, out_strides_), out_pitch_});
      }
    });
  }

 private:
  // Rows are cut between the output's cache lines.
  static constexpr size_t kRowStep = 16;

  struct Axis {
    size_t length = 1;
    size_t in_stride = 0;
    size_t out_stride = 0;
  };

  Axis take_axis(size_t axis) {
    const Axis taken{static_cast<size_t>(outer_[axis]), static_cast<size_t>(in_strides_[axis]),
                     static_cast<size_t>(out_strides_[axis])};
    outer_.erase(axis);
    in_strides_.erase(axis);
    out_strides_.erase(axis);
    return taken;
  }

  void move(const Block& block, Source in, Destination out) const {
    if (is_copy_) return machine_.kernels.unary({}, block.extent(), from(in, block), from(out, block));
    machine_.kernels.transpose(block.extent(), from(in, block),
                               from(out, block.columns.first, block.rows.first));
  }

  Extents outer_;
  Strides in_strides_;
  Strides out_strides_;
  bool is_copy_ = false;
  size_t in_pitch_ = 0;
  size_t out_pitch_ = 0;
  Grid grid_;
};

}  // namespace

CallPtr lower_transpose(const PreparedStep& step, CpuContext& cpu) {
  const auto* op = step.op<ops::Transpose>();
  if (op == nullptr || !is_float(step)) return nullptr;
  return std::make_unique<TransposeCall>(step, *op, cpu);
}

}  // namespace onnxplan::cpu
