#include "runtime/cpu/integer/byte_layer.h"

namespace onnxplan::cpu {
namespace {

using kernels::ByteWinograd;
using kernels::kPanelWidth;

// Weights are transformed again for each batch of tiles, and the tiles must stay in the second-level cache.
constexpr size_t kTilesAtOnce = 30;

size_t tile_count(const ByteLayer& layer) {
  return layer.batch * divide_up(layer.window.height.output, ByteWinograd::kTileSide) *
         divide_up(layer.window.width.output, ByteWinograd::kTileSide);
}

// In multiply-adds of bytes.
double winograd_cost(const ByteLayer& layer) {
  // One channel of one tile through its transform, and one weight through its own, as a number of tiles.
  constexpr size_t kInputCost = 200;
  constexpr size_t kOutputCost = 300;
  constexpr size_t kWeightTiles = 2;
  const size_t tiles = tile_count(layer);
  const size_t columns = layer.shape.panels() * kPanelWidth;
  const size_t weighted_tiles = tiles + kWeightTiles * divide_up(tiles, kTilesAtOnce);
  return static_cast<double>(ByteWinograd::kPoints * weighted_tiles) *
             static_cast<double>(layer.shape.inputs * columns) +
         static_cast<double>(tiles) *
             static_cast<double>(kInputCost * align_up(layer.shape.inputs, kPanelWidth) +
                                 kOutputCost * columns);
}

// The types and zero points decide, not the weights' values, which would have to be read.
bool is_exact(const ByteLayer& layer) {
  const ProductMeaning meaning = layer.meaning();
  size_t largest_weight = 0;
  for (const Affine& weights : meaning.weights) {
    const int32_t shift = weights.zero_point - (meaning.signed_weights ? 0 : kernels::kTopBit);
    largest_weight = std::max(largest_weight, static_cast<size_t>(std::abs(shift)) + kernels::kTopBit);
  }
  return largest_weight <= ByteWinograd::kLargestWeight &&
         layer.shape.taps * layer.shape.inputs * UINT8_MAX * largest_weight < ByteWinograd::kSumLimit;
}

class WinogradCall final : public ByteLayerCall {
 public:
  WinogradCall(const ByteLayer& layer, CpuContext& cpu)
      : ByteLayerCall(layer, "winograd", cpu), terms_(layer.shape) {
    terms_.fill(layer.meaning(), static_cast<const uint8_t*>(cpu.weights.packed(layer.weights(), {1})),
                machine_.kernels);
    grid_ = winograd_grid(cpu.pool, {tile_count(layer), layer.shape.columns}, {kTilesAtOnce, kPanelWidth},
                          winograd_cost(layer) * kByteProductCost);
  }

 private:
  void convolve(const ByteInput& in, ByteDestination out, Scratch& scratch) override {
    const kernels::IntegerKernels& kernels = machine_.kernels;
    const size_t inputs = layer_.shape.inputs;
    const uint8_t* padding = filled_bytes(scratch, inputs, padding_of(in));
    const PerWorker<uint8_t> memory(
        scratch, machine_.pool,
        kernels.winograd_scratch(divide_up(grid_.extent.rows, grid_.parts.rows), inputs));
    machine_.pool.parallel_for(grid_.size(), [&](size_t task, size_t worker) {
      const Block block = grid_.block(task);
      ByteWinograd job{.height = layer_.window.height,
                       .width = layer_.window.width,
                       .inputs = inputs,
                       .first_tile = block.rows.first,
                       .padding = padding,
                       .flip = flip_for(in, kernels),
                       .product = terms_.product({0, {0, block.rows.count}, block.columns}, out)};
      job.product.in = in.rows;
      job.product.scratch = memory[worker];
      kernels.winograd(job);
    });
  }

  ColumnTerms terms_;
  Grid grid_;
};

}  // namespace

CallPtr lower_byte_winograd(const ByteLayer& layer, CpuContext& cpu) {
  const Hints::Method hint = layer.step->step->hints.method;
  if (kernels::integer_kernels(cpu.isa).winograd == nullptr ||
      (hint != Hints::Method::kAny && hint != Hints::Method::kWinograd))
    return nullptr;
  if (layer.shape.groups != 1 || layer.shape.inputs % kernels::kQuad != 0 || !fits_winograd(layer.window))
    return nullptr;
  if (!layer.is_fixed() || !is_byte(layer.output->element) || !is_exact(layer)) return nullptr;
  const double direct_cost = static_cast<double>(layer.batch * output_pixels(layer.window)) *
                             static_cast<double>(layer.shape.elements());
  if (winograd_cost(layer) > 0.8 * direct_cost) return nullptr;
  return std::make_unique<WinogradCall>(layer, cpu);
}

}  // namespace onnxplan::cpu
