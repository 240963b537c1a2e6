// Depthwise convolution and pooling for any window, through a row table.

#include "kernels/entry_points.h"
#include "kernels/panels.h"
#include "kernels/simd/activation.h"

namespace onnxplan::kernels::ONNXPLAN_ISA {
namespace {

// Pixels in flight. They hide each other's latency and share the weights.
constexpr size_t kPixels = 4;

// For each pixel and vector of channels, folds the taps into start(channel, lanes) with
// add(total, input, channel, tap), and stores finish(total, pixel).
ONNXPLAN_INLINE inline void fold_taps(const TableWindow& job, auto start, auto add, auto finish) {
  const auto [pixels, channels] = job.extent;
  const size_t taps = job.taps;
  const float* const* table = job.row_table;
  const Destination out = job.out;
  for (size_t first = 0; first < pixels; first += kPixels) {
    // The last pixel is repeated to fill the group.
    size_t pixel[kPixels];
    ONNXPLAN_UNROLL
    for (size_t p = 0; p < kPixels; ++p) pixel[p] = smaller(first + p, pixels - 1);

    for_each_vector(channels, [&, pixels = pixels](size_t channel, auto lanes) ONNXPLAN_INLINE {
      Vector totals[kPixels];
      ONNXPLAN_UNROLL
      for (Vector& total : totals) total = start(channel, lanes);
      for (size_t tap = 0; tap < taps; ++tap) {
        ONNXPLAN_UNROLL
        for (size_t p = 0; p < kPixels; ++p) {
          totals[p] = add(totals[p], load(table[tap * pixels + pixel[p]] + channel, lanes), channel, tap);
        }
      }
      ONNXPLAN_UNROLL
      for (size_t p = 0; p < kPixels; ++p) {
        store(out.data + pixel[p] * out.pitch + channel, finish(totals[p], pixel[p]), lanes);
      }
    });
  }
}

}  // namespace

void depthwise_taps(const TableWindow& job) {
  const Clamp limits = clamp_for(job.activation);
  fold_taps(
      job,
      [&](size_t channel, auto lanes) {
        return job.bias != nullptr ? load(job.bias + channel, lanes) : Vector{};
      },
      [&](Vector sum, Vector x, size_t channel, size_t tap) {
        const float* panel = job.panels + channel / kPanelWidth * job.taps * kPanelWidth;
        return mul_add(x, load(panel + tap * kPanelWidth + channel % kPanelWidth), sum);
      },
      [&](Vector sum, size_t /*pixel*/) { return clamp(sum, limits.low, limits.high); });
  if (limits.needs_second_pass) unary(job.activation, job.extent, {job.out.data, job.out.pitch}, job.out);
}

void max_taps(const TableWindow& job) {
  fold_taps(
      job, [](auto...) { return splat(-kInfinity); },
      [](Vector most, Vector x, auto...) { return max(most, x); },
      [](Vector most, size_t /*pixel*/) { return most; });
}

void sum_taps(const TableWindow& job) {
  fold_taps(
      job, [](auto...) { return Vector{}; }, [](Vector sum, Vector x, auto...) { return sum + x; },
      [&](Vector sum, size_t pixel) { return sum * job.scales[pixel]; });
}

}  // namespace onnxplan::kernels::ONNXPLAN_ISA
