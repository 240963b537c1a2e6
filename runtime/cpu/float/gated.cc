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
    const Convolution whole = layer_.with_weights(scratch);
    const kernels::PanelShape shape = whole.panel_shape();
    float* scaled = scratch.take<float>(shape.elements()).data();
    Convolution conv = whole;
    conv.batch = 1;
    conv.panels = scaled;
    for (size_t image = 0; image < whole.batch; ++image) {
      const kernels::Operand gate{from(source_of(gate_), image).data, 1, true};
      for (size_t first = 0; first < shape.elements(); first += shape.panel_elements()) {
        machine_.kernels.binary(kernels::BinaryFunction::kMul, {shape.inputs, kPanelWidth},
                                {whole.panels + first, kPanelWidth}, gate, {scaled + first, kPanelWidth});
      }
      const size_t pixel = image * conv.pixels();
      conv.in = from(source_of(image_), pixel);
      conv.epilogue.residual = from(source_of(layer_.residual()), pixel);
      conv.out = from(destination_of(steps().back().output()), pixel);
      run_pointwise(conv, machine_, scratch);
    }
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
