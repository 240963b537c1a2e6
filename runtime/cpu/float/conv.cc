// Chooses a method for each layer with weights.

#include "runtime/ops/windows/conv.h"
#include "runtime/cpu/float/direct.h"
#include "runtime/cpu/float/layer.h"
#include "runtime/cpu/float/lowerings.h"
#include "runtime/cpu/float/merged_groups.h"

namespace onnxplan::cpu {
namespace {

// The layer is the last step. The first step's input is the image that it reads.
class LayerCall final : public FloatCall {
 public:
  LayerCall(std::span<const PreparedStep> steps, const Layer& layer, ConvMethod method, CpuContext& cpu)
      : FloatCall(steps, method.name, cpu), layer_(layer), method_(method) {
    layer_.prepare(cpu);
    merged_ = MergedGroups::of(steps.back(), layer_.shape(), cpu);
  }

  void run(Scratch& scratch) override {
    const ImageAccess images(machine_, layer_.layout(), scratch);
    Convolution conv = layer_.with_weights(scratch);
    conv.in = images.read(step().input(0));
    conv.epilogue.residual = images.read(layer_.residual());
    conv.out = images.write(steps().back().output());
    method_.run(merged_ ? merged_->where_safe(conv, machine_, scratch) : conv, machine_, scratch);
    images.finish(conv.out, steps().back().output());
  }

  bool accepts_pitch(const PreparedValue& value) const override {
    return layer_.accepts_pitch(value) && (steps().size() == 1 || &value != step().input(0));
  }
  bool may_overwrite(const PreparedValue& input) const override {
    return layer_.may_overwrite(input) && &input != step().input(0);
  }
  double operations() const override { return layer_.operations(); }

 private:
  Layer layer_;
  ConvMethod method_;
  std::optional<MergedGroups> merged_;
};

ConvMethod method_for(const PreparedStep& step, const Convolution& conv, const CpuContext& cpu) {
  if (step.op<ops::ConvTranspose>() != nullptr) {
    return conv.is_depthwise() ? ConvMethod{"transposed depthwise", run_transposed_depthwise}
                               : ConvMethod{"transposed", run_transposed};
  }
  if (conv.is_depthwise()) return {"depthwise", run_depthwise};
  if (suits_narrow(conv, kernels::float_kernels(cpu.isa).lanes)) return {"narrow", run_narrow};
  if (conv.is_pointwise()) return {"gemm", run_pointwise};
  if (DirectConvolution::suits(conv, step.input(ops::kResidual) != nullptr)) return {"direct", run_direct};
  if (suits_staging(conv)) return {"staged", run_staged};
  if (suits_winograd(conv)) return {"winograd", run_winograd};
  return {"indirect", run_indirect};
}

// A method that the plan names is used wherever it can be, whatever it costs.
std::optional<ConvMethod> named_method(const PreparedStep& step, const Convolution& conv) {
  if (step.op<ops::Conv>() == nullptr || conv.is_depthwise()) return std::nullopt;
  const auto fits_winograd = [](const kernels::WindowAxis& axis) {
    return axis.taps == 3 && axis.stride == 1 && axis.dilation == 1;
  };
  switch (step.step->hints.method) {
    case Hints::Method::kAny: break;
    case Hints::Method::kDirect:
      if (DirectConvolution::suits(conv, step.input(ops::kResidual) != nullptr))
        return {{"direct", run_direct}};
      return {{"indirect", run_indirect}};
    case Hints::Method::kGemm:
      if (conv.is_pointwise()) return {{"gemm", run_pointwise}};
      if (suits_staging(conv)) return {{"staged", run_staged}};
      return {{"indirect", run_indirect}};
    case Hints::Method::kWinograd:
      if (conv.groups == 1 && is_flat(conv.window) && fits_winograd(conv.window.height) &&
          fits_winograd(conv.window.width))
        return {{"winograd", run_winograd}};
  }
  return std::nullopt;
}

}  // namespace

CallPtr lower_layer(const PreparedStep& step, CpuContext& cpu) {
  const std::optional<Layer> layer = Layer::of(step, cpu);
  if (!layer) return nullptr;
  const ConvMethod method =
      named_method(step, layer->shape()).value_or(method_for(step, layer->shape(), cpu));
  return std::make_unique<LayerCall>(std::span(&step, 1), *layer, method, cpu);
}

CallPtr fuse_planar_conv(std::span<const PreparedStep> upcoming, CpuContext& cpu) {
  if (!moves_channels_last(upcoming[0])) return nullptr;
  const std::optional<Layer> layer = Layer::in_chain(upcoming, 1, cpu);
  if (!layer || !suits_staging(layer->shape())) return nullptr;
  const ConvMethod method = DirectConvolution::suits(layer->shape(), layer->residual() != nullptr)
                                ? ConvMethod{"direct planes", run_direct_planes}
                                : ConvMethod{"staged planes", run_staged_planes};
  return std::make_unique<LayerCall>(upcoming.first(2), *layer, method, cpu);
}

}  // namespace onnxplan::cpu
