#include "runtime/cpu/float/layer.h"

#include "runtime/ops/windows/conv.h"

namespace onnxplan::cpu {

std::optional<Layer> Layer::of(const PreparedStep& step, const CpuContext& cpu) {
  if (!step.step->op.signature().has_weights || !is_float(step)) return std::nullopt;
  const Extents& x = step.input(ops::kActivations)->extents;
  const Extents& weights = step.input(ops::kWeights)->extents;

  Layer layer(step);
  Convolution& shape = layer.shape_;
  std::optional<kernels::Window> window;
  const auto read_windowed = [&](const auto& op) {
    window = window_for(op.geometry(x, weights));
    shape.batch = static_cast<size_t>(x[0]);
    shape.groups = static_cast<size_t>(op.groups);
    shape.epilogue.activation = op.activation;
    layer.layout_ = op.layout;
  };
  if (const auto* conv = step.op<ops::Conv>()) read_windowed(*conv);
  if (const auto* transposed = step.op<ops::ConvTranspose>()) read_windowed(*transposed);
  if (const auto* linear = step.op<ops::Linear>()) {
    window.emplace();
    shape.batch = extent_of(*step.output()).rows;
    shape.epilogue.activation = linear->activation;
  }
  if (!window || !has_kernel(shape.epilogue.activation, cpu)) return std::nullopt;

  shape.window = *window;
  shape.inputs = static_cast<size_t>(weights[1]);
  shape.columns = static_cast<size_t>(weights[0]) / shape.groups;
  return layer;
}

std::optional<Layer> Layer::in_chain(std::span<const PreparedStep> steps, size_t index,
                                     const CpuContext& cpu) {
  if (index >= steps.size() || steps[index].step->hints.method != Hints::Method::kAny) return std::nullopt;
  const auto* conv = steps[index].op<ops::Conv>();
  if (conv == nullptr || conv->layout != ops::Layout::kChannelsLast) return std::nullopt;
  if (index != 0 && !only_feeds(*steps[index - 1].output(), steps[index])) return std::nullopt;
  // A narrow layer sums in another order, and fusing must not change a result.
  std::optional<Layer> layer = of(steps[index], cpu);
  return layer && suits_narrow(layer->shape(), kernels::float_kernels(cpu.isa).lanes) ? std::nullopt : layer;
}

const PreparedValue* Layer::residual() const { return step_->input(ops::kResidual); }

double Layer::operations() const {
  if (step_->op<ops::ConvTranspose>() == nullptr) return 2 * shape_.multiply_adds();
  return 2 * shape_.multiply_adds() * static_cast<double>(input_pixels(shape_.window)) /
         static_cast<double>(output_pixels(shape_.window));
}

Packing Layer::packing() const { return {shape_.is_depthwise() ? 1 : static_cast<int64_t>(shape_.groups)}; }

void Layer::prepare(CpuContext& cpu) {
  const PreparedValue& weights = *step_->input(ops::kWeights);
  if (weights.is_constant())
    shape_.panels = static_cast<const float*>(cpu.weights.packed(weights, packing()));
}

Convolution Layer::with_weights(Scratch& scratch) const {
  Convolution conv = shape_;
  conv.epilogue.bias = source_of(step_->input(ops::kBias)).data;
  if (conv.panels == nullptr) {
    const PreparedValue& weights = *step_->input(ops::kWeights);
    const kernels::PanelShape panel_shape = packing().panel_shape(weights.extents);
    float* panels = scratch.take<float>(panel_shape.elements()).data();
    kernels::pack_panels(panel_shape, sizeof(float), weights.data(), panels);
    conv.panels = panels;
  }
  return conv;
}

bool Layer::accepts_pitch(const PreparedValue& value) const {
  return layout_ == ops::Layout::kChannelsLast && &value != step_->input(ops::kWeights) &&
         &value != step_->input(ops::kBias);
}

bool Layer::may_overwrite(const PreparedValue& input) const {
  return &input == residual() && std::count(step_->inputs.begin(), step_->inputs.end(), &input) == 1;
}

}  // namespace onnxplan::cpu
