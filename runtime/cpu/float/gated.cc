// Squeeze-and-excite scales each channel of an image, and a pointwise convolution follows. Where the image
// has more pixels than the layer has outputs, it is less work to scale the weights.

#include "runtime/cpu/float/layer.h"
#include "runtime/cpu/float/lowerings.h"
#include "runtime/ops/elementwise/elementwise.h"

namespace onnxplan::cpu {
namespace {

using kernels::kPanelWidth;

class GatedCall final : public FloatCall {
 public:
  GatedCall(std::span<const PreparedStep> steps, size_t gate_side, const Layer& layer, CpuContext& cpu)
      : FloatCall(steps, "gated gemm", cpu),
        gate_(step().input(gate_side)),
        image_(step().input(1 - gate_side)),
        layer_(layer) {
    layer_.prepare(cpu);
  }

  void run(Scratch& scratch) override {
    Convolution conv = layer_.with_weights(scratch);
    conv.in = source_of(image_);
    conv.epilogue.residual = source_of(layer_.residual());
    conv.out = destination_of(steps().back().output());
    const size_t pixels = output_pixels(conv.window);
    const Grid grid = product_grid(machine_.pool, conv.batch, {pixels, conv.columns}, conv.inputs, 2,
                                   machine_.kernels.tile_columns);
    // Each task scales the weights that it needs. Those from another core's cache would come more slowly.
    const PerWorker<float> scaled(scratch, machine_.pool, conv.panel_shape().elements());
    machine_.pool.parallel_for(grid.size(), [&](size_t task, size_t worker) {
      const Block block = grid.block(task);
      const Range rows{block.matrix * pixels + block.rows.first, block.rows.count};
      kernels::Gemm job = conv.product({0, rows, block.columns});
      const kernels::Operand gate{from(source_of(gate_), block.matrix).data, 1, true};
      for (size_t first = 0; first < block.columns.count * conv.inputs; first += job.panel_pitch) {
        machine_.kernels.binary(kernels::BinaryFunction::kMul, {conv.inputs, kPanelWidth},
                                {job.panels + first, kPanelWidth}, gate,
                                {scaled[worker] + first, kPanelWidth});
      }
      job.panels = scaled[worker];
      job.lhs = from(conv.in, rows.first);
      machine_.kernels.gemm(job);
    });
  }

  bool accepts_pitch(const PreparedValue& value) const override { return layer_.accepts_pitch(value); }
  bool may_overwrite(const PreparedValue& input) const override {
    return layer_.may_overwrite(input) && &input != image_ && &input != gate_;
  }
  double operations() const override { return layer_.operations(); }

 private:
  const PreparedValue* gate_;
  const PreparedValue* image_;
  Layer layer_;
};

// Whether `gate` holds one number for each channel of each image.
bool is_gate(const PreparedValue& gate, const PreparedValue& image) {
  return gate.rank() == image.rank() && gate.extents[0] == image.extents[0] &&
         gate.row_length() == image.row_length() &&
         element_count(gate.extents.slice(1, gate.rank() - 1)) == 1;
}

}  // namespace

CallPtr fuse_gated_conv(std::span<const PreparedStep> upcoming, CpuContext& cpu) {
  const PreparedStep& product = upcoming[0];
  const auto* binary = product.op<ops::Binary>();
  if (binary == nullptr || binary->function != kernels::BinaryFunction::kMul ||
      !binary->activation.is_identity())
    return nullptr;
  const std::optional<Layer> layer = Layer::in_chain(upcoming, 1, cpu);
  if (!layer || !layer->shape().is_plain_product() ||
      output_pixels(layer->shape().window) <= layer->shape().columns)
    return nullptr;
  for (const size_t side : {0, 1}) {
    if (product.input(1 - side)->extents == product.output()->extents &&
        is_gate(*product.input(side), *product.output())) {
      return std::make_unique<GatedCall>(upcoming.first(2), side, *layer, cpu);
    }
  }
  return nullptr;
}

}  // namespace onnxplan::cpu
