#include "runtime/cpu/float/methods/merged_groups.h"

#include <atomic>
#include <cmath>

namespace onnxplan::cpu {
namespace {

// Each narrow group has one panel, [taps][inputs][kPanelWidth], and each merged one a panel `count` times as
// long.
void merge_panels(const Layer& conv, const float* narrow, size_t count, float* merged) {
  std::fill_n(merged, conv.panel_shape().elements(), 0.0F);
  for (size_t group = 0; group < conv.groups; ++group) {
    const size_t place = group % count;
    for (size_t tap = 0; tap < conv.taps(); ++tap) {
      float* row = merged + ((group / count * conv.taps() + tap) * count + place) * conv.inputs * kPanelWidth;
      for (size_t input = 0; input < conv.inputs; ++input, narrow += kPanelWidth, row += kPanelWidth)
        std::copy_n(narrow, conv.columns, row + place * conv.columns);
    }
  }
}

}  // namespace

std::optional<MergedGroups> MergedGroups::of(const Layer& layer, const float* panels, CpuContext& cpu) {
  size_t count = std::min(kPanelWidth / layer.columns, layer.groups);
  while (count > 1 && layer.groups % count != 0) --count;
  if (panels == nullptr || count <= 1) return std::nullopt;
  const void* merged = cpu.weights.derive(
      layer.weights(), text("merged from {}", layer.groups), layer.panel_shape().elements() * sizeof(float),
      [&](void* to) { merge_panels(layer, panels, count, static_cast<float*>(to)); });
  MergedGroups groups{layer, static_cast<const float*>(merged)};
  groups.layer.groups /= count;
  groups.layer.inputs *= count;
  groups.layer.columns *= count;
  return groups;
}

// A sum is finite only if all its terms are.
bool MergedGroups::is_safe_for(Source in, CpuContext& cpu, Scratch& scratch) const {
  const size_t pixels = layer.batch * layer.input_pixels();
  const size_t channels = layer.groups * layer.inputs;
  const PerWorker<float> sums(scratch, cpu.pool, channels);
  std::atomic<bool> is_finite = true;
  const double cost = static_cast<double>(pixels * channels) * kElementCost / 2;
  for_each_range(cpu.pool, pixels, cost, [&](Range range, size_t worker) {
    cpu.floats.sum_columns({range.count, channels}, from(in, range.first), 1, sums[worker]);
    if (!std::all_of(sums[worker], sums[worker] + channels, [](float sum) { return std::isfinite(sum); }))
      is_finite = false;
  });
  return is_finite;
}

}  // namespace onnxplan::cpu
