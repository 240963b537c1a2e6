#include "runtime/cpu/float/convolution.h"

namespace onnxplan::cpu {
namespace {

using kernels::Winograd;

size_t tile_count(const Convolution& conv) {
  return conv.batch * divide_up(conv.window.height.output, Winograd::kTileSide) *
         divide_up(conv.window.width.output, Winograd::kTileSide);
}

// Weights are transformed again for each batch of tiles, and the tiles must stay in the second-level cache.
constexpr size_t kTilesAtOnce = 54;

}  // namespace

bool suits_winograd(const Convolution& conv) {
  const auto fits = [](const kernels::WindowAxis& axis) {
    return axis.taps == 3 && axis.stride == 1 && axis.dilation == 1;
  };
  if (conv.groups != 1 || !is_flat(conv.window) || !fits(conv.window.height) || !fits(conv.window.width))
    return false;

  // Measured, in multiply-adds: one channel of one tile through its transform, and one weight through its
  // own, as a number of tiles. Channels go through the transforms a whole vector at a time.
  constexpr double kTransformCost = 400;
  constexpr size_t kWeightTiles = 4;
  const size_t tiles = tile_count(conv);
  const size_t weighted_tiles = tiles + kWeightTiles * divide_up(tiles, kTilesAtOnce);
  const size_t channels =
      align_up(conv.inputs, kernels::kPanelWidth) + align_up(conv.columns, kernels::kPanelWidth);
  const double cost = static_cast<double>(Winograd::kPoints * weighted_tiles) *
                          static_cast<double>(conv.inputs * conv.columns) +
                      kTransformCost * static_cast<double>(tiles * channels);
  return cost < 0.8 * conv.multiply_adds();
}

void run_winograd(const Convolution& conv, const FloatMachine& machine, Scratch& scratch) {
  const size_t tiles = tile_count(conv);
  const size_t longest = std::min(tiles, kTilesAtOnce);
  const float* zeros = filled(scratch, conv.inputs, 0);
  const PerWorker<float> memory(scratch, machine.pool,
                                machine.kernels.winograd_scratch(longest, conv.inputs));

  // Tasks that share tiles each transform them, and tasks that share columns each transform the weights. So
  // columns are cut only when there are too few batches of tiles to go round.
  const size_t tasks = task_count(machine.pool, conv.multiply_adds() / 2);
  Grid grid{1, {tiles, conv.columns}, {1, machine.kernels.tile_columns}};
  const size_t strips = divide_up(conv.columns, grid.step.columns);
  const size_t batches = divide_up(tiles, longest);
  if (batches < std::min(tasks, machine.pool.size())) {
    grid.parts.columns = std::min(divide_up(machine.pool.size(), batches), strips);
  }
  grid.parts.rows =
      std::min(align_up(batches, divide_up(std::min(tasks, machine.pool.size()), grid.parts.columns)), tiles);

  machine.pool.parallel_for(grid.size(), [&](size_t task, size_t worker) {
    const Block block = grid.block(task);
    machine.kernels.winograd({.height = conv.window.height,
                              .width = conv.window.width,
                              .inputs = conv.inputs,
                              .columns = block.columns.count,
                              .first_tile = block.rows.first,
                              .tiles = block.rows.count,
                              .in = conv.in,
                              .zeros = zeros,
                              .panels = conv.panels + block.columns.first * conv.inputs * conv.taps(),
                              .epilogue = from(conv.epilogue, 0, block.columns.first),
                              .out = from(conv.out, 0, block.columns.first),
                              .scratch = memory[worker]});
  });
}

}  // namespace onnxplan::cpu
