// Late in a network, images are small and have many channels. A pointwise convolution that widens one, and
// the depthwise one after it, then run together on a slice of the channels at a time. Unlike bands of rows,
// slices read each weight once, and threads share nothing of the wide image.

#include "runtime/cpu/float/layer.h"
#include "runtime/cpu/float/lowerings.h"

namespace onnxplan::cpu {
namespace {

constexpr size_t kMostPixels = 400;
constexpr size_t kSliceFloats = size_t{20} * 1024;

class SlicedCall final : public FloatCall {
 public:
  SlicedCall(std::span<const PreparedStep> steps, const Layer& widening, const Layer& filter, CpuContext& cpu)
      : FloatCall(steps, "slices", cpu), widening_(widening), filter_(filter) {
    widening_.prepare(cpu);
    filter_.prepare(cpu);
  }

  void run(Scratch& scratch) override {
    Convolution widening = widening_.with_weights(scratch);
    widening.in = source_of(step().input(0));
    Convolution filter = filter_.with_weights(scratch);
    filter.out = destination_of(steps().back().output());

    const size_t pixels = input_pixels(filter.window);
    const size_t tile = machine_.kernels.tile_columns;
    const size_t longest = std::max<size_t>(kSliceFloats / pixels / tile, 1) * tile;
    const PerWorker<float> slices(scratch, machine_.pool, pixels * longest);
    const float* zeros = filled(scratch, longest, 0);
    const size_t panels = divide_up(filter.groups, kernels::kPanelWidth);
    for_each_range(machine_.pool, filter.batch * panels, operations() / 2, [&](Range range, size_t worker) {
      for (size_t panel = range.first; panel < range.end();) {
        const size_t first = panel % panels * kernels::kPanelWidth;
        const size_t count =
            std::min({longest, (range.end() - panel) * kernels::kPanelWidth, filter.groups - first});
        run_slice(widening, filter, panel / panels, {first, count}, slices[worker], zeros);
        panel += divide_up(count, kernels::kPanelWidth);
      }
    });
  }

  bool accepts_pitch(const PreparedValue& value) const override {
    return widening_.accepts_pitch(value) && filter_.accepts_pitch(value);
  }
  double operations() const override { return widening_.operations() + filter_.operations(); }

 private:
  void run_slice(const Convolution& widening, const Convolution& filter, size_t image, Range channels,
                 float* slice, const float* zeros) const {
    const size_t pixels = input_pixels(filter.window);
    const size_t pitch = align_up(channels.count, kernels::kPanelWidth);
    kernels::Gemm product = widening.product({0, {0, pixels}, channels});
    product.lhs = from(widening.in, image * pixels);
    product.out = {slice, pitch};
    machine_.kernels.gemm(product);

    kernels::DepthwiseRows job = filter.depthwise_rows(image, {0, filter.window.height.output}, zeros);
    job.channels = channels.count;
    job.in = {slice, pitch};
    job.panels += channels.first * filter.taps();
    job.bias = from(filter.epilogue, 0, channels.first).bias;
    job.out = from(job.out, 0, channels.first);
    machine_.kernels.depthwise_rows(job);
  }

  Layer widening_;
  Layer filter_;
};

}  // namespace

CallPtr fuse_slices(std::span<const PreparedStep> upcoming, CpuContext& cpu) {
  const std::optional<Layer> widening = Layer::in_chain(upcoming, 0, cpu);
  if (!widening || !widening->shape().is_plain_product() || widening->residual() != nullptr) return nullptr;
  const std::optional<Layer> filter = Layer::in_chain(upcoming, 1, cpu);
  if (!filter || filter->residual() != nullptr) return nullptr;
  const Convolution& shape = filter->shape();
  const kernels::FloatKernels& kernels = kernels::float_kernels(cpu.isa);
  const bool suits = shape.is_depthwise_by_rows(kernels) && input_pixels(shape.window) <= kMostPixels &&
                     shape.groups >= 2 * widening->shape().inputs &&
                     shape.batch * shape.groups >= cpu.pool.size() * kernels.tile_columns;
  return suits ? std::make_unique<SlicedCall>(upcoming.first(2), *widening, *filter, cpu) : nullptr;
}

}  // namespace onnxplan::cpu
