// Squeeze-and-excite scales each channel of an image, and a pointwise convolution follows. Where the image
// has more pixels than the layer has outputs, it is less work to scale the weights.

#include "runtime/cpu/float/methods/methods.h"

namespace onnxplan::cpu {
namespace {

// A block's matrix is its image.
class Gated final : public FloatMethod {
 public:
  Gated(const Layer& layer, CpuContext& cpu) : FloatMethod(layer, cpu) {
    const PreparedStep& scaling = layer.step[-1];
    gate_ = scaling.input(scaling.input(0) == layer.image ? 1 : 0);
  }

  static bool fits(const Layer& layer, const CpuContext& /*cpu*/) {
    return layer.groups == 1 && layer.is_pointwise() && layer.output_pixels() > layer.columns;
  }

  Tasks begin(Rows /*in*/, Scratch& scratch) override {
    take_weights(scratch);
    const Grid grid = product_grid(cpu_.pool, layer_.batch, {layer_.output_pixels(), layer_.columns},
                                   layer_.inputs, 2, kernels_.tile_columns);
    return {grid, layer_.multiply_adds(), layer_.panel_shape().elements() * sizeof(float)};
  }

  // Each task scales the weights that it needs. Those from another core's cache would come more slowly.
  void compute(const Images& images, const Block& block, std::byte* memory) const override {
    const Range rows{block.matrix * layer_.output_pixels() + block.rows.first, block.rows.count};
    kernels::Gemm job = product(images, {0, rows, block.columns});
    const kernels::Operand gate{from(source_of(gate_), block.matrix).data, 1, true};
    auto* scaled = reinterpret_cast<float*>(memory);
    for (size_t first = 0; first < block.columns.count * layer_.inputs; first += job.panel_pitch) {
      kernels_.binary(kernels::BinaryFunction::kMul, {layer_.inputs, kPanelWidth},
                      {job.panels + first, kPanelWidth}, gate, {scaled + first, kPanelWidth});
    }
    job.panels = scaled;
    job.lhs = from(images.in.as<Source>(), rows.first);
    kernels_.gemm(job);
  }

 private:
  const PreparedValue* gate_;
};

}  // namespace

const MethodRow kGatedMethod{"gated gemm", Layer::Kind::kProduct, 0, Gated::fits,
                             costs<100>,   make_method<Gated>};

}  // namespace onnxplan::cpu
