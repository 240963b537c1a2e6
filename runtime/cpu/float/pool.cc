#include "runtime/ops/windows/pool.h"

#include <limits>

#include "runtime/cpu/float/images.h"
#include "runtime/cpu/float/lowerings.h"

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

// One over the divisor, for each output pixel of an image.
std::vector<float> averaging_scales(const ops::WindowGeometry& geometry, bool count_include_pad) {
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
  for (float& count : counts) count = 1 / count;
  return counts;
}

class PoolCall final : public FloatCall {
 public:
  PoolCall(const PreparedStep& step, const ops::Pool& op, const kernels::Window& window, CpuContext& cpu)
      : FloatCall(step, "pool", cpu), op_(op), window_(window) {
    const Extents& x = step.input(0)->extents;
    channels_ = static_cast<size_t>(x[ops::channel_axis(op.layout, x.size())]);
    if (op.kind == ops::Pool::Kind::kAverage)
      scales_ = averaging_scales(op.geometry(x), op.count_include_pad);
  }

  void run(Scratch& scratch) override {
    const bool is_max = op_.kind == ops::Pool::Kind::kMax;
    const ImageAccess images(machine_, op_.layout, scratch);
    const Source in = images.read(step().input(0));
    const Destination out = images.write(step().output());
    const float* padding = filled(scratch, channels_, is_max ? -std::numeric_limits<float>::infinity() : 0);
    const size_t taps = kernels::tap_count(window_);
    const size_t longest = table_pixels(window_);
    const size_t image_pixels = output_pixels(window_);
    const PerWorker<const float*> tables(scratch, machine_.pool, longest * taps);

    for_each_range(machine_.pool, step().output()->size() / channels_, 4 * operations(),
                   [&](Range range, size_t worker) {
                     for (size_t first = range.first, count = 0; first < range.end(); first += count) {
                       count = std::min({longest, range.end() - first, image_pixels - first % image_pixels});
                       kernels::fill_row_table(window_, in, padding, first, count, tables[worker]);
                       kernels::TableWindow job{{count, channels_}, taps, tables[worker], from(out, first)};
                       if (!is_max) job.scales = &scales_[first % image_pixels];
                       (is_max ? machine_.kernels.max_taps : machine_.kernels.sum_taps)(job);
                     }
                   });
    images.finish(out, step().output());
  }

  bool accepts_pitch(const PreparedValue& /*value*/) const override {
    return op_.layout == ops::Layout::kChannelsLast;
  }
  double operations() const override {
    return static_cast<double>(step().output()->size()) * static_cast<double>(kernels::tap_count(window_));
  }

 private:
  const ops::Pool& op_;
  kernels::Window window_;
  size_t channels_ = 0;
  std::vector<float> scales_;
};

// A row table has an entry for every tap, even for a window that is far larger than the image.
constexpr double kMostTaps = 1 << 16;

}  // namespace

CallPtr lower_pool(const PreparedStep& step, CpuContext& cpu) {
  const auto* op = step.op<ops::Pool>();
  if (op == nullptr || op->kind == ops::Pool::Kind::kLp || step.outputs.size() != 1 || !is_float(step))
    return nullptr;
  double taps = 1;
  for (const int64_t length : op->kernel) taps *= static_cast<double>(length);
  const std::optional<kernels::Window> window = window_for(op->geometry(step.input(0)->extents));
  if (!window || taps > kMostTaps) return nullptr;
  return std::make_unique<PoolCall>(step, *op, *window, cpu);
}

}  // namespace onnxplan::cpu
