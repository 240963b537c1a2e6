#include "runtime/cpu/float/methods/methods.h"
#include "runtime/cpu/float/methods/staging.h"

namespace onnxplan::cpu {
namespace {

constexpr size_t kRowsAtOnce = 4;

// The inputs under a run of outputs, padding included.
size_t padded_length(const kernels::WindowAxis& axis, size_t outputs) {
  return (outputs - 1) * axis.stride + axis.taps;
}

// A small window over a few channels, such as a network's first, in whichever layout the image has. Its runs
// of numbers are too short for a row table. A worker pads a few lines at a time, and the product reads them
// there.
class Direct final : public FloatMethod {
 public:
  Direct(const Layer& layer, CpuContext& cpu)
      : FloatMethod(layer, cpu),
        planes_(layer.reads_planes ? layer.inputs : 1),
        pixel_floats_(layer.inputs / planes_),
        line_floats_(padded_length(layer.window.width, layer.window.width.output) * pixel_floats_) {
    for (size_t y = 0; y < layer.window.height.taps; ++y) {
      for (size_t x = 0; x < layer.window.width.taps; ++x) {
        for (size_t input = 0; input < layer.inputs; ++input)
          offsets_.push_back(y * planes_ * line_floats_ + x * pixel_floats_ +
                             input * (layer.reads_planes ? line_floats_ : 1));
      }
    }
  }

  static bool fits(const Layer& layer, const CpuContext& /*cpu*/) {
    // Longer runs do as well through a row table. Work is shared out by rows, so a line would take one
    // thread.
    constexpr size_t kLongestRun = 16;
    const auto& [depth, height, width] = layer.window;
    return has_few_channels(layer) && layer.residual == nullptr && layer.is_flat() &&
           layer.inputs * width.taps <= kLongestRun && height.dilation == 1 && height.stride <= height.taps &&
           height.output >= kRowsAtOnce && width.output >= kernels::kFewestGatheredRows;
  }

  Tasks begin(Rows /*in*/, Scratch& scratch) override {
    take_weights(scratch);
    const Grid grid = row_grid(cpu_.pool, {layer_.pixels(), layer_.columns}, layer_.window.width.output,
                               layer_.multiply_adds());
    return {grid, 0,
            padded_length(layer_.window.height, kRowsAtOnce) * planes_ * line_floats_ * sizeof(float)};
  }

  void compute(const Images& images, const Block& block, std::byte* memory) const override {
    const kernels::WindowAxis& height = layer_.window.height;
    const kernels::WindowAxis& width = layer_.window.width;
    const Source in{images.in.as<Source>().data, layer_.reads_planes ? 1 : images.in.as<Source>().pitch};
    auto* copy = reinterpret_cast<float*>(memory);
    kernels::Gemm job = product(images, {0, {block.rows.first, width.output}, block.columns});
    job.depth *= std::exchange(job.taps, 1);
    for_each_image(layer_.lines_of(block.rows), height.output, [&](size_t image, Range rows) {
      for (size_t row = 0; row < rows.count; ++row, job.out = from(job.out, width.output)) {
        if (row % kRowsAtOnce == 0)
          copy_lines(in, image, {rows.first + row, std::min(kRowsAtOnce, rows.count - row)}, copy);
        job.lhs = {copy + row % kRowsAtOnce * height.stride * planes_ * line_floats_,
                   width.stride * pixel_floats_};
        kernels_.gathered_gemm(job, offsets_.data());
      }
    });
  }

  Cuts cuts() const override { return {.by_rows = true}; }

 private:
  void copy_lines(Source in, size_t image, Range rows, float* to) const {
    const auto& [depth, height, width] = layer_.window;
    const size_t before = width.pad * pixel_floats_;
    const size_t pixels = std::min(width.input, padded_length(width, width.output) - width.pad);
    for (size_t line = 0; line < padded_length(height, rows.count); ++line) {
      const size_t y = kernels::tapped_input(height, rows.first, line);
      for (size_t plane = 0; plane < planes_; ++plane, to += line_floats_) {
        size_t done = 0;
        if (y < height.input) {
          std::fill_n(to, before, 0.0F);
          kernels_.unary({}, {pixels, pixel_floats_},
                         from(in, ((image * planes_ + plane) * height.input + y) * width.input),
                         {to + before, pixel_floats_});
          done = before + pixels * pixel_floats_;
        }
        std::fill(to + done, to + line_floats_, 0.0F);
      }
    }
  }

  size_t planes_;
  size_t pixel_floats_;
  size_t line_floats_;  // In the copy, which is [lines][planes][padded pixels][pixel_floats_].
  std::vector<size_t> offsets_;
};

}  // namespace

const MethodRow kDirectMethod{"direct",  Layer::Kind::kProduct, kDirectMark, Direct::fits,
                              costs<60>, make_method<Direct>};

}  // namespace onnxplan::cpu
