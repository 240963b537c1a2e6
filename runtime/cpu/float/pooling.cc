#include "runtime/cpu/float/pooling.h"

#include <array>
#include <limits>

#include "runtime/cpu/float/lowerings.h"
#include "runtime/ops/windows/pool.h"

namespace onnxplan::cpu {
namespace {

// How many taps of one output count in an average.
int64_t counted_taps(const ops::WindowAxis& axis, int64_t output, bool count_include_pad) {
  const int64_t low = count_include_pad ? -axis.pad_before : 0;
  const int64_t high = axis.input + (count_include_pad ? axis.pad_after : 0);
  int64_t count = 0;
  for (int64_t tap = 0; tap < axis.kernel; ++tap) {
    const int64_t position = output * axis.stride + tap * axis.dilation - axis.pad_before;
    if (position >= low && position < high) ++count;
  }
  return count;
}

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

class PoolCall final : public FloatCall {
 public:
  PoolCall(const PreparedStep& step, Pooling pooling, CpuContext& cpu)
      : FloatCall(step, "pool", cpu), pooling_(std::move(pooling)) {}

  void run(Scratch& scratch) override {
    const ImageAccess images(machine_, pooling_.layout, scratch);
    const Source in = images.read(step().input(0));
    const Destination out = images.write(step().output());
    const PerWorker<float> memory(scratch, machine_.pool, pooling_.scratch_floats());
    const kernels::Window& window = pooling_.window;
    const size_t lines = pooling_.batch * window.depth.output * window.height.output;
    for_each_range(machine_.pool, lines, 2 * operations(), [&](Range range, size_t worker) {
      for (size_t line = range.first; line < range.end(); ++line) {
        pooling_.run_line(machine_.kernels, line, in, 0, memory[worker],
                          from(out, line * window.width.output));
      }
    });
    images.finish(out, step().output());
  }

  bool accepts_pitch(const PreparedValue& /*value*/) const override {
    return pooling_.layout == ops::Layout::kChannelsLast;
  }
  double operations() const override { return pooling_.operations(); }

 private:
  Pooling pooling_;
};

}  // namespace

std::vector<float> averaging_divisors(const ops::WindowGeometry& geometry, bool count_include_pad) {
  std::vector<float> counts{1};
  for (const ops::WindowAxis& axis : geometry) {
    std::vector<float> wider;
    for (const float count : counts) {
      for (int64_t output = 0; output < axis.output; ++output) {
        wider.push_back(count * static_cast<float>(counted_taps(axis, output, count_include_pad)));
      }
    }
    counts = std::move(wider);
  }
  return counts;
}

std::optional<Pooling> Pooling::of(const PreparedStep& step) {
  const auto* op = step.op<ops::Pool>();
  if (op == nullptr || op->kind == ops::Pool::Kind::kLp || step.outputs.size() != 1 || !is_float(step))
    return std::nullopt;
  const Extents& x = step.input(0)->extents;
  const ops::WindowGeometry geometry = op->geometry(x);
  const std::optional<kernels::Window> window = window_for(geometry);
  if (!window) return std::nullopt;
  // The work here grows with the padding, of which a window may have far more than the image has pixels.
  for (const kernels::WindowAxis& axis : {window->depth, window->height, window->width}) {
    if (reach_of(axis) > 2 * axis.input + 64 || axis.pad >= reach_of(axis)) return std::nullopt;
  }

  Pooling pooling;
  pooling.window = *window;
  pooling.batch = static_cast<size_t>(x[0]);
  pooling.channels = static_cast<size_t>(x[ops::channel_axis(op->layout, x.size())]);
  pooling.layout = op->layout;
  if (op->kind == ops::Pool::Kind::kAverage)
    pooling.divisors_ = averaging_divisors(geometry, op->count_include_pad);
  return pooling;
}

size_t Pooling::scratch_floats() const { return reach_of(window.width) * channels; }

double Pooling::operations() const {
  return static_cast<double>(batch * output_pixels(window) * channels) *
         static_cast<double>(kernels::tap_count(window));
}

void Pooling::run_line(const kernels::FloatKernels& kernels, size_t line, Source in, size_t first_input_line,
                       float* scratch, Destination out) const {
  const auto& [depth, height, width] = window;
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
    down.add(from(in, (input_line - first_input_line) * width.input));
  }
  const size_t end = width.pad + (down.finish() ? inside : 0);
  std::fill_n(scratch, width.pad * channels, padding);
  std::fill(scratch + end * channels, scratch + scratch_floats(), padding);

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

CallPtr lower_pool(const PreparedStep& step, CpuContext& cpu) {
  std::optional<Pooling> pooling = Pooling::of(step);
  if (!pooling) return nullptr;
  return std::make_unique<PoolCall>(step, std::move(*pooling), cpu);
}

}  // namespace onnxplan::cpu
