// Convolutions, and fully connected layers as rows of pixels.

#include "runtime/cpu/float/convolution.h"
#include "runtime/cpu/half/lowerings.h"
#include "runtime/cpu/half/tables.h"
#include "runtime/ops/windows/conv.h"

namespace onnxplan::cpu {
namespace {

using kernels::HalfResults;
using kernels::HalfWinograd;
using kernels::kPanelWidth;

// Weights are transformed again for each batch of tiles, and the tiles must stay in the second-level cache.
constexpr size_t kTilesAtOnce = 56;
constexpr size_t kTileRows = 8;

size_t tile_count(const Convolution& shape) {
  return shape.batch * divide_up(shape.window.height.output, HalfWinograd::kTileSide) *
         divide_up(shape.window.width.output, HalfWinograd::kTileSide);
}

bool suits_half_winograd(const Convolution& shape) {
  if (shape.groups != 1 || !fits_winograd(shape.window)) return false;
  // In multiply-adds: one channel of one tile through its transform, and one weight through its own, as a
  // number of tiles.
  constexpr size_t kTransformCost = 100;
  constexpr size_t kWeightTiles = 3;
  const size_t tiles = tile_count(shape);
  const size_t weighted_tiles = tiles + kWeightTiles * divide_up(tiles, kTilesAtOnce);
  const double cost =
      static_cast<double>(HalfWinograd::kPoints * weighted_tiles) *
          static_cast<double>(shape.inputs * shape.columns) +
      static_cast<double>(kTransformCost * tiles) * static_cast<double>(shape.inputs + shape.columns);
  return cost < 0.9 * shape.multiply_adds();
}

HalfResults results_from(HalfResults results, size_t row, size_t column) {
  if (results.bias != nullptr) results.bias += column;
  results.residual = from(results.residual, row, column);
  results.out = from(results.out, row, column);
  return results;
}

enum class Method : uint8_t { kGemm, kWinograd, kDepthwise };
constexpr std::string_view kMethodNames[] = {"gemm", "winograd", "depthwise"};

class LayerCall final : public HalfCall {
 public:
  LayerCall(const PreparedStep& step, const Convolution& shape, Method method, CpuContext& cpu)
      : HalfCall(step, kMethodNames[static_cast<size_t>(method)], cpu),
        shape_(shape),
        method_(method),
        gather_patches_(kernels::integer_kernels(cpu.isa).gather_patches),
        panels_(static_cast<const Half*>(
            cpu.weights.packed(*step.input(ops::kWeights),
                               {method == Method::kDepthwise ? 1 : static_cast<int64_t>(shape.groups)}))) {}

  void run(Scratch& scratch) override {
    const HalfSource in = half_source_of(step().input(ops::kActivations));
    const HalfResults results{half_source_of(step().input(ops::kBias)).data,
                              half_source_of(step().input(ops::kResidual)), shape_.epilogue.activation,
                              half_destination_of(step().output())};
    switch (method_) {
      case Method::kGemm: return run_products(in, results, scratch);
      case Method::kWinograd: return run_winograd(in, results, scratch);
      case Method::kDepthwise: return run_depthwise(in, results, scratch);
    }
  }

  bool accepts_pitch(const PreparedValue& value) const override {
    return &value != step().input(ops::kWeights) && &value != step().input(ops::kBias);
  }
  bool may_overwrite(const PreparedValue& input) const override {
    return &input == step().input(ops::kResidual) && std::ranges::count(step().inputs, &input) == 1;
  }
  double operations() const override { return 2 * shape_.multiply_adds(); }

 private:
  // A few rows at a time, which stay in cache. Unless the layer is pointwise they are copies of the patches.
  void run_products(HalfSource in, const HalfResults& results, Scratch& scratch) const {
    constexpr size_t kPieceHalves = 64 << 10;
    const kernels::PanelShape panels = shape_.panel_shape();
    const size_t depth = panels.taps * panels.inputs;
    const size_t longest =
        kTileRows * std::clamp<size_t>(kPieceHalves / std::max(depth, shape_.columns) / kTileRows, 7, 28);
    const bool is_pointwise = shape_.is_pointwise();
    const PerWorker<Half> patches(scratch, pool_,
                                  is_pointwise ? 0 : std::min(longest, shape_.pixels()) * depth);
    const Grid grid = product_grid(pool_, shape_.groups, {shape_.pixels(), shape_.columns},
                                   divide_up(depth, 2), kTileRows, kPanelWidth);
    pool_.parallel_for(grid.size(), [&](size_t task, size_t worker) {
      const Block block = grid.block(task);
      const HalfSource group = from(in, 0, block.matrix * shape_.inputs);
      const size_t panel = block.matrix * panels.panels() + block.columns.first / kPanelWidth;
      for (size_t first = block.rows.first; first < block.rows.end(); first += longest) {
        const size_t count = std::min(longest, block.rows.end() - first);
        if (!is_pointwise) {
          gather_patches_({shape_.window,
                           first,
                           count,
                           shape_.inputs * sizeof(Half),
                           bytes_of(group),
                           0,
                           0,
                           {reinterpret_cast<uint8_t*>(patches[worker]), depth * sizeof(Half)}});
        }
        kernels_.product({{count, block.columns.count},
                          depth,
                          is_pointwise ? from(group, first) : HalfSource{patches[worker], depth},
                          panels_ + panel * panels.panel_elements(),
                          results_from(results, first, block.matrix * shape_.columns + block.columns.first)});
      }
    });
  }

  void run_winograd(HalfSource in, const HalfResults& results, Scratch& scratch) const {
    const Grid grid = winograd_grid(pool_, {tile_count(shape_), shape_.columns}, {kTilesAtOnce, kPanelWidth},
                                    shape_.multiply_adds() / 2 * kHalfProductCost);
    const Half* zeros = filled_halves(scratch, shape_.inputs, 0);
    const PerWorker<Half> memory(
        scratch, pool_,
        kernels_.winograd_scratch(divide_up(grid.extent.rows, grid.parts.rows), shape_.inputs));
    pool_.parallel_for(grid.size(), [&](size_t task, size_t worker) {
      const Block block = grid.block(task);
      kernels_.winograd({.height = shape_.window.height,
                         .width = shape_.window.width,
                         .inputs = shape_.inputs,
                         .columns = block.columns.count,
                         .first_tile = block.rows.first,
                         .tiles = block.rows.count,
                         .in = in,
                         .zeros = zeros,
                         .panels = panels_ + block.columns.first * shape_.inputs * shape_.taps(),
                         .results = results_from(results, 0, block.columns.first),
                         .scratch = memory[worker]});
    });
  }

  void run_depthwise(HalfSource in, const HalfResults& results, Scratch& scratch) const {
    HalfWalk{shape_.window, shape_.batch, shape_.groups, in, 0}.for_each_run(
        pool_, scratch, [&](const kernels::HalfTaps& taps, size_t first) {
          kernels_.depthwise(taps, panels_, results_from(results, first, 0));
        });
  }

  Convolution shape_;  // Its operands are not set.
  Method method_;
  void (*gather_patches_)(const kernels::BytePatches& job);
  const Half* panels_;
};

std::optional<Convolution> shape_of(const PreparedStep& step) {
  const Extents& x = step.input(ops::kActivations)->extents;
  const Extents& weights = step.input(ops::kWeights)->extents;
  Convolution shape{.inputs = static_cast<size_t>(weights[1]), .columns = static_cast<size_t>(weights[0])};
  if (const auto* linear = step.op<ops::Linear>()) {
    shape.batch = extent_of(*step.output()).rows;
    shape.epilogue.activation = linear->activation;
    return shape;
  }
  const auto* conv = step.op<ops::Conv>();
  if (conv == nullptr || conv->layout != ops::Layout::kChannelsLast) return std::nullopt;
  const std::optional<kernels::Window> window = window_for(conv->geometry(x, weights));
  if (!window) return std::nullopt;
  shape.window = *window;
  shape.batch = static_cast<size_t>(x[0]);
  shape.groups = static_cast<size_t>(conv->groups);
  shape.columns /= shape.groups;
  shape.epilogue.activation = conv->activation;
  return shape;
}

Method method_for(const Convolution& shape, Hints::Method hint) {
  if (shape.is_depthwise() && shape.taps() <= kernels::kMostHalfTaps) return Method::kDepthwise;
  const bool may_transform = hint == Hints::Method::kAny || hint == Hints::Method::kWinograd;
  return may_transform && suits_half_winograd(shape) ? Method::kWinograd : Method::kGemm;
}

}  // namespace

CallPtr lower_half_layer(const PreparedStep& step, CpuContext& cpu) {
  if (!step.step->op.signature().has_weights || !is_half(step, cpu) ||
      !step.input(ops::kWeights)->is_constant())
    return nullptr;
  const std::optional<Convolution> shape = shape_of(step);
  if (!shape || !has_kernel(shape->epilogue.activation, cpu)) return nullptr;
  return std::make_unique<LayerCall>(step, *shape, method_for(*shape, step.step->hints.method), cpu);
}

}  // namespace onnxplan::cpu
