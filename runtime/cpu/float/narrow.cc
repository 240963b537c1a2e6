// Layers with a few outputs, such as a network's last, would leave most of a vector of columns idle.

#include "runtime/cpu/float/convolution.h"

namespace onnxplan::cpu {
namespace {

// Short runs of channels waste lanes too. A padded copy joins those under one row of taps.
bool wants_staging(const Convolution& conv, size_t lanes) {
  return conv.inputs < 4 * lanes && can_stage(conv);
}

}  // namespace

bool suits_narrow(const Convolution& conv, size_t lanes) {
  // Fewer would not pay for rearranging the weights.
  constexpr size_t kFewestPixels = 32;
  if (conv.groups != 1 || conv.columns > std::min(lanes, kernels::kPanelWidth / 2) ||
      conv.pixels() < kFewestPixels)
    return false;

  // For one pixel, in vector multiply-adds. The usual tile of one vector loads as much as it multiplies.
  constexpr size_t kJoinCost = 12;
  const size_t joined = wants_staging(conv, lanes) ? conv.window.width.taps : 1;
  const size_t vectors = conv.taps() / joined * (divide_up(conv.inputs * joined, lanes) + 1);
  return conv.columns * (vectors + kJoinCost) < conv.taps() * conv.inputs * 5 / 4;
}

void run_narrow(const Convolution& layer, const FloatMachine& machine, Scratch& scratch) {
  const size_t lanes = machine.kernels.lanes;
  const Convolution conv = wants_staging(layer, lanes) ? stage(layer, false, machine, scratch) : layer;
  const size_t depth = conv.taps() * conv.inputs;
  const size_t pitch = align_up(depth, lanes);
  float* weights = scratch.take<float>(conv.columns * pitch).data();
  machine.kernels.transpose({depth, conv.columns}, {conv.panels, kernels::kPanelWidth}, {weights, pitch});

  const float* zeros = filled(scratch, conv.inputs, 0);
  const size_t longest = table_pixels(conv.window);
  const PerWorker<const float*> tables(scratch, machine.pool, longest * conv.taps());
  for_each_range(machine.pool, conv.pixels(), 2 * conv.multiply_adds(), [&](Range range, size_t worker) {
    for (size_t first = range.first; first < range.end(); first += longest) {
      const Range pixels{first, std::min(longest, range.end() - first)};
      kernels::fill_row_table(conv.window, conv.in, zeros, pixels.first, pixels.count, tables[worker]);
      kernels::Gemm job = conv.product({0, pixels, {0, conv.columns}});
      job.row_table = tables[worker];
      job.panels = weights;
      job.panel_pitch = pitch;
      machine.kernels.narrow_gemm(job);
    }
  });
}

}  // namespace onnxplan::cpu
