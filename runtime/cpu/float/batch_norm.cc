#include "runtime/ops/normalization/batch_norm.h"

#include <cmath>

#include "runtime/cpu/calls/kernel_call.h"
#include "runtime/cpu/float/lowerings.h"
#include "runtime/tensor/strides.h"

namespace onnxplan::cpu {
namespace {

// A batchnorm that no layer absorbed: one scale and one shift for each channel.
class BatchNormCall final : public FloatCall {
 public:
  BatchNormCall(const PreparedStep& step, const ops::BatchNorm& op, CpuContext& cpu)
      : FloatCall(step, "affine", cpu), epsilon_(op.epsilon) {
    const Extents& x = step.input(0)->extents;
    const size_t axis = ops::channel_axis(op.layout, x.size());
    const AxisSplit split = split_at(x, axis);
    channels_ = static_cast<size_t>(split.length);
    by_row_ = axis + 1 != x.size();
    const auto outer = static_cast<size_t>(split.outer);
    grid_ = by_row_ ? element_grid(outer, {channels_, static_cast<size_t>(split.inner)})
                    : element_grid(1, {outer, channels_});
  }

  void run(Scratch& scratch) override {
    float* scales = scratch.take<float>(channels_).data();
    float* shifts = scratch.take<float>(channels_).data();
    for (size_t channel = 0; channel < channels_; ++channel) {
      const auto parameter = [&](size_t input) {
        return double{step().input(input)->data<float>()[channel]};
      };
      scales[channel] = static_cast<float>(parameter(1) / std::sqrt(parameter(4) + epsilon_));
      shifts[channel] = static_cast<float>(parameter(2) - parameter(3) * scales[channel]);
    }

    Source in = source_of(step().input(0));
    Destination out = destination_of(step().output());
    if (by_row_) in.pitch = out.pitch = grid_.extent.columns;
    for_each_block(pool_, grid_, kElementCost, [&](const Block& block) {
      const size_t channel = by_row_ ? block.rows.first : block.columns.first;
      const size_t pitch = by_row_ ? 1 : 0;
      const size_t first_row = block.matrix * grid_.extent.rows;
      kernels_.scale_and_shift(block.extent(), from(from(in, first_row), block),
                               {scales + channel, pitch, by_row_}, {shifts + channel, pitch, by_row_},
                               from(from(out, first_row), block));
    });
  }

  bool accepts_pitch(const PreparedValue& /*value*/) const override { return !by_row_; }
  bool may_overwrite(const PreparedValue& /*input*/) const override { return true; }

 private:
  double epsilon_;
  size_t channels_ = 0;
  bool by_row_ = false;  // Each channel is a row, and not a column.
  Grid grid_;
};

}  // namespace

CallPtr lower_batch_norm(const PreparedStep& step, CpuContext& cpu) {
  const auto* op = step.op<ops::BatchNorm>();
  if (op == nullptr || !is_float(step) || step.input(0)->rank() < 2) return nullptr;
  return std::make_unique<BatchNormCall>(step, *op, cpu);
}

}  // namespace onnxplan::cpu
