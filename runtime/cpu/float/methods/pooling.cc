#include <limits>

#include "runtime/cpu/float/methods/methods.h"

namespace onnxplan::cpu {
namespace {

// The pixels of a line that windows reach, padding included.
size_t reach_of(const kernels::WindowAxis& axis) {
  return (axis.output - 1) * axis.stride + (axis.taps - 1) * axis.dilation + 1;
}

// Joins matrices into `out`, up to three in a pass.
class Join {
 public:
  Join(const kernels::FloatKernels& kernels, kernels::BinaryFunction function, Extent extent, Destination out)
      : kernels_(kernels), function_(function), extent_(extent), out_(out) {}

  void add(Source next) {
    waiting_[count_++] = next;
    if (count_ < waiting_.size()) return;
    kernels_.join_three(function_, extent_, waiting_.data(), out_);
    waiting_[0] = {out_.data, out_.pitch};
    count_ = 1;
  }

  // Returns false if nothing was added.
  bool finish() const {
    const auto& [a, b, c] = waiting_;
    if (count_ == 2) kernels_.binary(function_, extent_, {a.data, a.pitch}, {b.data, b.pitch}, out_);
    if (count_ == 1 && a.data != out_.data) kernels_.unary({}, extent_, a, out_);
    return count_ != 0;
  }

 private:
  const kernels::FloatKernels& kernels_;
  kernels::BinaryFunction function_;
  Extent extent_;
  Destination out_;
  std::array<Source, 3> waiting_;
  size_t count_ = 0;
};

// Max or average pooling, a line of output at a time. The input lines under it are first joined into one, and
// then that line's pixels: a window costs its height plus its width, and not their product.
class Pooling final : public Method {
 public:
  Pooling(const Layer& layer, CpuContext& cpu) : Method(layer, cpu) {
    if (layer.pool->kind == ops::Pool::Kind::kAverage)
      divisors_ = layer.tap_counts(layer.pool->count_include_pad);
  }

  // The work grows with the padding, of which a window may have far more than the image has pixels.
  static bool fits(const Layer& layer, const CpuContext& /*cpu*/) {
    const auto& [depth, height, width] = layer.window;
    return std::ranges::all_of(std::array{depth, height, width}, [](const kernels::WindowAxis& axis) {
      return reach_of(axis) <= 2 * axis.input + 64 && axis.pad < reach_of(axis);
    });
  }

  Tasks begin(Rows /*in*/, Scratch& /*scratch*/) override {
    const kernels::WindowAxis& width = layer_.window.width;
    return {row_grid(cpu_.pool, {layer_.pixels(), layer_.groups}, width.output, 2 * layer_.multiply_adds()),
            0, reach_of(width) * layer_.groups * sizeof(float)};
  }

  void compute(const Images& images, const Block& block, std::byte* memory) const override {
    const auto in = images.in.from(0, block.columns.first).as<Source>();
    const Range lines = layer_.lines_of(block.rows);
    for (size_t line = lines.first; line < lines.end(); ++line) {
      run_line(line, block.columns.count, in, reinterpret_cast<float*>(memory),
               images.out.from(line * layer_.window.width.output, block.columns.first).as<Destination>());
    }
  }

  Cuts cuts() const override { return {.by_rows = true, .channel_step = kPanelWidth}; }

 private:
  // Lines are numbered down, then in depth, then through the batch.
  void run_line(size_t line, size_t channels, Source in, float* scratch, Destination out) const {
    const kernels::FloatKernels& kernels = cpu_.floats;
    const auto& [depth, height, width] = layer_.window;
    const bool is_max = divisors_.empty();
    const auto function = is_max ? kernels::BinaryFunction::kMax : kernels::BinaryFunction::kAdd;
    const float padding = is_max ? -std::numeric_limits<float>::infinity() : 0;

    const size_t plane = line / height.output;
    const size_t inside = std::min(width.input, reach_of(width) - width.pad);
    Join down(kernels, function, {inside, channels}, {scratch + width.pad * channels, channels});
    for (size_t tap = 0; tap < depth.taps * height.taps; ++tap) {
      const size_t z = kernels::tapped_input(depth, plane % depth.output, tap / height.taps);
      const size_t y = kernels::tapped_input(height, line % height.output, tap % height.taps);
      if (z >= depth.input || y >= height.input) continue;
      const size_t input_line = (plane / depth.output * depth.input + z) * height.input + y;
      down.add(from(in, input_line * width.input));
    }
    const size_t end = width.pad + (down.finish() ? inside : 0);
    std::fill_n(scratch, width.pad * channels, padding);
    std::fill(scratch + end * channels, scratch + reach_of(width) * channels, padding);

    const Extent extent{width.output, channels};
    Join across(kernels, function, extent, out);
    for (size_t tap = 0; tap < width.taps; ++tap)
      across.add({scratch + tap * width.dilation * channels, width.stride * channels});
    across.finish();
    if (!is_max) {
      const float* divisors = &divisors_[line * width.output % divisors_.size()];
      kernels.binary(kernels::BinaryFunction::kDiv, extent, {out.data, out.pitch}, {divisors, 1, true}, out);
    }
  }

  std::vector<float> divisors_;  // For an average.
};

}  // namespace

const MethodRow kPoolMethod{"pool", Layer::Kind::kPool, 0, Pooling::fits, costs<100>, make_method<Pooling>};

}  // namespace onnxplan::cpu
