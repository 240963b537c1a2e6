#include "runtime/cpu/float/convolution.h"

namespace onnxplan::cpu {
namespace {

using kernels::Winograd;

// Weights are transformed again for each batch of tiles, and the tiles must stay in the second-level cache.
constexpr size_t kTilesAtOnce = 54;

// An image that is one pixel wide is a line, like one that is one pixel high.
Convolution laid_across(Convolution conv) {
  const kernels::WindowAxis& width = conv.window.width;
  if (width.input == 1 && width.output == 1 && width.taps == 1 && width.pad == 0)
    std::swap(conv.window.height, conv.window.width);
  return conv;
}

size_t tile_count(const Convolution& conv) {
  const auto along = [](const kernels::WindowAxis& axis) {
    return divide_up(axis.output, Winograd::outputs(axis.taps));
  };
  return conv.batch * along(conv.window.height) * along(conv.window.width);
}

bool has_kernel(const kernels::Window& window) {
  const auto slides = [](const kernels::WindowAxis& axis) {
    return (axis.stride == 1 || axis.output == 1) && (axis.dilation == 1 || axis.taps == 1);
  };
  const size_t taps = window.width.taps;
  return is_flat(window) && slides(window.height) && slides(window.width) && (taps == 3 || taps == 5) &&
         (window.height.taps == taps || window.height.taps == 1);
}

}  // namespace

bool suits_winograd(const Convolution& layer) {
  const Convolution conv = laid_across(layer);
  if (conv.groups != 1 || !has_kernel(conv.window)) return false;

  // Measured, in multiply-adds for each point: one channel of one tile through its transform, and one weight
  // through its own, as a number of tiles. Channels go through the transforms a whole vector at a time.
  constexpr double kTransformCost = 11;
  constexpr size_t kWeightTiles = 4;
  const size_t points = Winograd::points(conv.window.height.taps) * Winograd::points(conv.window.width.taps);
  const size_t tiles = tile_count(conv);
  const size_t weighted_tiles = tiles + kWeightTiles * divide_up(tiles, kTilesAtOnce);
  const size_t channels =
      align_up(conv.inputs, kernels::kPanelWidth) + align_up(conv.columns, kernels::kPanelWidth);
  const double cost = static_cast<double>(weighted_tiles) * static_cast<double>(conv.inputs * conv.columns) +
                      kTransformCost * static_cast<double>(tiles * channels);
  return cost * static_cast<double>(points) < 0.8 * conv.multiply_adds();
}

void run_winograd(const Convolution& layer, const FloatMachine& machine, Scratch& scratch) {
  const Convolution conv = laid_across(layer);
  const size_t tiles = tile_count(conv);
  const size_t longest = std::min(tiles, kTilesAtOnce);
  const Winograd largest{.height = conv.window.height,
                         .width = conv.window.width,
                         .inputs = conv.inputs,
                         .tiles = longest,
                         .in = conv.in,
                         .zeros = filled(scratch, conv.inputs, 0)};
  const PerWorker<float> memory(scratch, machine.pool, machine.kernels.winograd_scratch(largest));

  const Grid grid = winograd_grid(machine.pool, {tiles, conv.columns},
                                  {longest, machine.kernels.tile_columns}, conv.multiply_adds() / 2);
  machine.pool.parallel_for(grid.size(), [&](size_t task, size_t worker) {
    const Block block = grid.block(task);
    Winograd job = largest;
    job.columns = block.columns.count;
    job.first_tile = block.rows.first;
    job.tiles = block.rows.count;
    job.panels = conv.panels + block.columns.first * conv.inputs * conv.taps();
    job.epilogue = from(conv.epilogue, 0, block.columns.first);
    job.out = from(conv.out, 0, block.columns.first);
    job.scratch = memory[worker];
    machine.kernels.winograd(job);
  });
}

}  // namespace onnxplan::cpu
