#include "runtime/cpu/layers/winograd.h"
#include "runtime/cpu/float/methods/methods.h"

namespace onnxplan::cpu {
namespace {

constexpr WinogradScheme kFloatScheme{.points = 6,
                                      .tiles_at_once = 54,
                                      .weight_tiles = 4,
                                      .lanes = kPanelWidth,
                                      .input_cost = 11,
                                      .output_cost = 11,
                                      .margin = 0.8};

// An image that is one pixel wide is a line, like one that is one pixel high.
Layer laid_across(Layer layer) {
  const kernels::WindowAxis& width = layer.window.width;
  if (width.input == 1 && width.output == 1 && width.taps == 1 && width.pad == 0)
    std::swap(layer.window.height, layer.window.width);
  return layer;
}

class Winograd final : public FloatMethod {
 public:
  Winograd(const Layer& layer, CpuContext& cpu) : FloatMethod(laid_across(layer), cpu) {}

  static bool fits(const Layer& layer, const CpuContext& /*cpu*/) {
    const auto slides = [](const kernels::WindowAxis& axis) {
      return (axis.stride == 1 || axis.output == 1) && (axis.dilation == 1 || axis.taps == 1);
    };
    const auto [depth, height, width] = laid_across(layer).window;
    return layer.groups == 1 && layer.is_flat() && slides(height) && slides(width) &&
           (width.taps == 3 || width.taps == 5) && (height.taps == width.taps || height.taps == 1);
  }

  static double cost(const Layer& layer, const CpuContext& /*cpu*/) { return kFloatScheme.cost(layer); }

  Tasks begin(Rows /*in*/, Scratch& scratch) override {
    take_weights(scratch);
    job_ = {.height = layer_.window.height,
            .width = layer_.window.width,
            .inputs = layer_.inputs,
            .zeros = filled(scratch, layer_.inputs, 0.0F)};
    return kFloatScheme.tasks(layer_, cpu_.pool, kernels_.tile_columns, [&](size_t tiles) {
      job_.tiles = tiles;
      return kernels_.winograd_scratch(job_) * sizeof(float);
    });
  }

  void compute(const Images& images, const Block& block, std::byte* memory) const override {
    const kernels::Gemm columns = product(images, {0, {}, block.columns});
    kernels::Winograd job = job_;
    job.columns = block.columns.count;
    job.first_tile = block.rows.first;
    job.tiles = block.rows.count;
    job.in = images.in.as<Source>();
    job.panels = columns.panels;
    job.epilogue = columns.epilogue;
    job.out = columns.out;
    job.scratch = reinterpret_cast<float*>(memory);
    kernels_.winograd(job);
  }

 private:
  kernels::Winograd job_;
};

}  // namespace

const MethodRow kWinogradMethod{"winograd",     Layer::Kind::kProduct, kWinogradMark,
                                Winograd::fits, Winograd::cost,        make_method<Winograd>};

}  // namespace onnxplan::cpu
