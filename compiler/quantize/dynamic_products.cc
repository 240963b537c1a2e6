// A model that quantizes during the run scales its integer products' sums and adds a bias in separate nodes.
// An integer layer with a float output does both as it stores them, with the same roundings.

#include <algorithm>

#include "compiler/mutators/integer_nodes.h"
#include "compiler/mutators/mutators.h"
#include "compiler/mutators/quantized_constants.h"

namespace onnxplan::compiler {
namespace {

// Whether the factor, or the addend, is one number or one for each of the layer's channels.
bool is_per_channel(const Value* operand, const Node& layer) {
  const Shape& shape = operand->type.dims();
  const Shape& output = layer.output()->type.dims();
  if (operand->element() != ElementType::kF32 || shape.size() > output.size()) return false;
  if (element_count(shape) == 1) return true;
  return IntegerLayer::of(&layer)->layout == ops::Layout::kChannelsLast && shape.back() == output.back() &&
         element_count(shape) == output.back();
}

std::vector<Value*> all_inputs(const Node& layer) {
  std::vector<Value*> inputs = layer.inputs;
  inputs.resize(ops::kRunTimeScale + 1);
  return inputs;
}

Value* scaled_layer(Builder& build, const Node& layer, Value* x_scale, const Value* weight_scales) {
  const Value* weights = layer.input(ops::kWeights);
  if (!is_known_f32(weight_scales) || !weights->is_known() || element_count(x_scale->type.dims()) != 1) {
    return nullptr;
  }
  const Tensor scales = weight_scales->tensor();
  std::vector<Affine> channels;
  for (int64_t channel = 0; channel < weights->type.extents()[0]; ++channel) {
    channels.push_back(
        {scales.get<float>(channel % scales.size()), weights->type.quantization.at(channel).zero_point});
    if (!is_valid(weights->element(), channels.back())) return nullptr;
  }
  std::vector<Value*> inputs = all_inputs(layer);
  inputs[ops::kWeights] = with_quantization(build, weights, Quantization::per_channel(std::move(channels)));
  inputs[ops::kRunTimeScale] = x_scale;
  return with_output(build, layer, {ElementType::kF32}, inputs);
}

// Cast(sums) * (x_scale * weight_scales)
Replacement scale_sums(NodeView<ops::Binary> product, Builder& build) {
  for (const auto [cast, unit] : operands_of(product.output(), BinaryFunction::kMul).either_way()) {
    const Node* layer = sole_producer(sole_producer<ops::Cast>(cast).input());
    if (!IntegerLayer::of(layer) || output_of(layer)->element != ElementType::kI32) continue;
    if (!is_per_channel(unit, *layer)) continue;
    for (const auto [x_scale, weight_scales] : operands_of(unit, BinaryFunction::kMul).either_way()) {
      if (Value* result = scaled_layer(build, *layer, x_scale, weight_scales)) return result;
    }
    return is_known_f32(unit) ? scaled_layer(build, *layer, build.scalar(ElementType::kF32, 1), unit)
                              : scaled_layer(build, *layer, unit, build.scalar(ElementType::kF32, 1));
  }
  return no_match();
}

Replacement add_float_bias(NodeView<ops::Binary> sum, Builder& build) {
  for (const auto [result, bias] : operands_of(sum.output(), BinaryFunction::kAdd).either_way()) {
    const Node* layer = sole_producer(result);
    if (!IntegerLayer::of(layer) || layer->input(ops::kBias) || !is_known_f32(bias)) continue;
    const Dim channels = layer->input(ops::kWeights)->type.dims()[0];
    if (!is_per_channel(bias, *layer) || element_count(bias->type.dims()) != channels) continue;
    std::vector<Value*> inputs = all_inputs(*layer);
    inputs[ops::kBias] = build.reshape(bias, {-1});
    return revise(build, *layer, layer->op, inputs).output();
  }
  return no_match();
}

}  // namespace

void fuse_dynamic_products(Graph& graph) { rewrite_graph(graph, {rule<scale_sums>, rule<add_float_bias>}); }

}  // namespace onnxplan::compiler
