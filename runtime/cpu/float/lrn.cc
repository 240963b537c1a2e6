#include "runtime/ops/normalization/lrn.h"

#include "runtime/cpu/calls/kernel_call.h"
#include "runtime/cpu/float/lowerings.h"
#include "runtime/ops/windows/image.h"

namespace onnxplan::cpu {
namespace {

// Takes a few pixels at a time. Their squares are laid out with zeros around the channels, so that the sums
// over all windows are the column sums of one matrix whose rows overlap.
class LrnCall final : public FloatCall {
 public:
  LrnCall(const PreparedStep& step, const ops::Lrn& op, CpuContext& cpu)
      : FloatCall(step, "window sums", cpu), op_(op), planar_(op.layout == ops::Layout::kChannelsFirst) {
    const ops::ImageAxes image(step.output()->extents, op.layout);
    channels_ = static_cast<size_t>(image.channels);
    pixels_ = static_cast<size_t>(element_count(image.spatial));
    padded_channels_ = channels_ + static_cast<size_t>(op.size) - 1;
  }

  void run(Scratch& scratch) override {
    const size_t blocks_per_image = divide_up(pixels_, kPixels);
    const size_t blocks = blocks_per_image * static_cast<size_t>(step().output()->extents[0]);
    const size_t area = kPixels * padded_channels_;
    const PerWorker<float> memory(scratch, pool_, 2 * area);
    const double cost = static_cast<double>(step().output()->size()) * 6 * kElementCost;
    for_each_range(pool_, blocks, cost, [&](Range range, size_t worker) {
      std::fill_n(memory[worker], area, 0);
      for (size_t block = range.first; block < range.end(); ++block) {
        normalize(block / blocks_per_image, block % blocks_per_image * kPixels, memory[worker],
                  memory[worker] + area);
      }
    });
  }

 private:
  static constexpr size_t kPixels = 32;

  void normalize(size_t image, size_t first_pixel, float* squares, float* sums) const {
    using enum kernels::UnaryFunction;
    const kernels::FloatKernels& kernels = kernels_;
    const size_t pixels = std::min(kPixels, pixels_ - first_pixel);
    const Extent extent = planar_ ? Extent{channels_, pixels} : Extent{pixels, channels_};
    const size_t offset = image * channels_ * pixels_ + first_pixel * (planar_ ? 1 : channels_);
    const kernels::Operand x{step().input(0)->data<float>() + offset, planar_ ? pixels_ : channels_};
    const size_t pitch = planar_ ? kPixels : padded_channels_;
    const size_t channel_step = planar_ ? kPixels : 1;

    kernels.binary(kernels::BinaryFunction::kMul, extent, x, x,
                   {squares + static_cast<size_t>(op_.channels_before()) * channel_step, pitch});
    kernels.sum_columns({static_cast<size_t>(op_.size), (extent.rows - 1) * pitch + extent.columns},
                        {squares, channel_step}, 1, sums);
    const kernels::Activation power[] = {
        {kAffine, op_.alpha / static_cast<float>(op_.size), op_.bias}, {kLog}, {kAffine, -op_.beta}, {kExp}};
    for (const kernels::Activation& stage : power) kernels.unary(stage, extent, {sums, pitch}, {sums, pitch});
    kernels.binary(kernels::BinaryFunction::kMul, extent, x, {sums, pitch},
                   {step().output()->data<float>() + offset, x.pitch});
  }

  ops::Lrn op_;
  bool planar_;
  size_t channels_ = 0;
  size_t padded_channels_ = 0;
  size_t pixels_ = 0;
};

}  // namespace

CallPtr lower_lrn(const PreparedStep& step, CpuContext& cpu) {
  constexpr int64_t kWidestWindow = 1024;
  const auto* op = step.op<ops::Lrn>();
  // The power goes through a logarithm, which needs a positive base.
  if (op == nullptr || !is_float(step) || op->size > kWidestWindow || !(op->alpha >= 0 && op->bias > 0))
    return nullptr;
  return std::make_unique<LrnCall>(step, *op, cpu);
}

}  // namespace onnxplan::cpu
