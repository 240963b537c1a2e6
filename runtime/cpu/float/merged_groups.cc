#include "runtime/cpu/float/merged_groups.h"

#include <atomic>
#include <cmath>

#include "runtime/ops/windows/conv.h"

namespace onnxplan::cpu {
namespace {

using kernels::kPanelWidth;

// Each narrow group has one panel, [taps][inputs][kPanelWidth], and each merged one a panel `count` times as
// long.
void merge_panels(const Convolution& conv, size_t count, float* merged) {
  std::fill_n(merged, conv.panel_shape().elements(), 0.0F);
  const float* narrow = conv.panels;
  for (size_t group = 0; group < conv.groups; ++group) {
    const size_t place = group % count;
    for (size_t tap = 0; tap < conv.taps(); ++tap) {
      float* row = merged + ((group / count * conv.taps() + tap) * count + place) * conv.inputs * kPanelWidth;
      for (size_t input = 0; input < conv.inputs; ++input, narrow += kPanelWidth, row += kPanelWidth)
        std::copy_n(narrow, conv.columns, row + place * conv.columns);
    }
  }
}

// A sum is finite only if all its terms are.
bool has_finite_input(const Convolution& conv, const FloatMachine& machine, Scratch& scratch) {
  const size_t pixels = conv.batch * input_pixels(conv.window);
  const size_t channels = conv.groups * conv.inputs;
  const PerWorker<float> sums(scratch, machine.pool, channels);
  std::atomic<bool> is_finite = true;
  const double cost = static_cast<double>(pixels * channels) * kElementCost / 2;
  for_each_range(machine.pool, pixels, cost, [&](Range range, size_t worker) {
    machine.kernels.sum_columns({range.count, channels}, from(conv.in, range.first), 1, sums[worker]);
    if (!std::all_of(sums[worker], sums[worker] + channels, [](float sum) { return std::isfinite(sum); }))
      is_finite = false;
  });
  return is_finite;
}

}  // namespace

std::optional<MergedGroups> MergedGroups::of(const PreparedStep& step, const Convolution& conv,
                                             CpuContext& cpu) {
  if (step.op<ops::Conv>() == nullptr || conv.panels == nullptr || conv.is_depthwise()) return std::nullopt;
  size_t count = std::min(kPanelWidth / conv.columns, conv.groups);
  while (count > 1 && conv.groups % count != 0) --count;
  if (count <= 1) return std::nullopt;
  const void* panels = cpu.weights.derive(*step.input(ops::kWeights), text("merged from {}", conv.groups),
                                          conv.panel_shape().elements() * sizeof(float), [&](void* to) {
                                            merge_panels(conv, count, static_cast<float*>(to));
                                          });
  return MergedGroups(count, static_cast<const float*>(panels));
}

Convolution MergedGroups::where_safe(Convolution conv, const FloatMachine& machine, Scratch& scratch) const {
  if (!has_finite_input(conv, machine, scratch)) return conv;
  conv.groups /= count_;
  conv.inputs *= count_;
  conv.columns *= count_;
  conv.panels = panels_;
  return conv;
}

}  // namespace onnxplan::cpu
