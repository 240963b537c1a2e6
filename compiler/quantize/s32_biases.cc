// Gives every quantized layer an S32 bias of one value for each output channel, in units of the input's scale
// times the weights', so that the layer's sums can start from it.

#include <algorithm>
#include <cmath>

#include "compiler/mutators/integer_nodes.h"
#include "compiler/mutators/layer.h"
#include "compiler/mutators/mutators.h"
#include "compiler/mutators/quantized_constants.h"

namespace onnxplan::compiler {
namespace {

// The real numbers of a constant bias, or zeros for none. Empty if they are not known or not finite.
std::vector<double> real_bias(Builder& build, Value* bias, size_t channels) {
  std::vector<double> values(channels);
  if (!bias) return values;
  // Integers are read as they are: a float could not hold all 32 bits.
  Value* integers = producer<ops::ToFloat>(bias).input();
  const Value* constant = evaluated(build, integers ? integers : bias);
  if (!constant || constant->tensor().size() != channels) return {};
  for (size_t channel = 0; channel < channels; ++channel) {
    const Affine affine = constant->type.quantization.at(channel);
    values[channel] = (constant->tensor().get<double>(channel) - affine.zero_point) * affine.scale;
    if (!std::isfinite(values[channel])) return {};
  }
  return values;
}

std::vector<double> centered_row(const Tensor& weights, size_t channel) {
  std::vector<double> row(weights.size() / weights.extents[0]);
  weights.read(channel * row.size(), std::span(row));
  for (double& weight : row) weight -= weights.quantization->at(channel).zero_point;
  return row;
}

// The power of two by which a channel's weights must become coarser for its bias and its largest sum to fit
// 32 bits together. What that rounds away is tiny beside such a bias.
float coarsening(double bias, const Value* x, const Value* weights, size_t channel) {
  constexpr double kHalfTheRange = 1 << 30;
  const Affine input = x->type.quantization.at(0);
  const float scale = weights->type.quantization.at(channel).scale;
  const auto steps = [&](float factor) {
    const float unit = input.scale * (scale * factor);
    return unit > 0 ? std::abs(std::rint(bias / unit)) : HUGE_VAL;
  };
  if (steps(1) < kHalfTheRange) return 1;

  double largest_sum = kHalfTheRange;
  if (weights->is_known()) {
    const double farthest =
        std::max(highest_byte(x->element()) - input.zero_point, input.zero_point - lowest_byte(x->element()));
    double sum = 0;
    for (const double weight : centered_row(weights->tensor(), channel)) sum += std::abs(weight) * farthest;
    largest_sum = std::min(largest_sum, sum);
  }
  float factor = 1;
  // Rounding a weight at most doubles it.
  while (std::isfinite(factor) && steps(factor) + largest_sum * std::min(1.0F, 2 / factor) > INT32_MAX)
    factor *= 2;
  return factor;
}

Value* coarsened(Builder& build, const Value* weights, std::span<const float> factors) {
  const Tensor before = weights->tensor();
  const OwnedTensor after(before.element, before.extents);
  std::vector<Affine> channels;
  for (size_t channel = 0; channel < factors.size(); ++channel) {
    Affine& affine = channels.emplace_back(before.quantization->at(channel));
    affine.scale *= factors[channel];
    if (!is_valid(before.element, affine)) return nullptr;
    std::vector<double> row = centered_row(before, channel);
    for (double& weight : row) weight = std::rint(weight / factors[channel]) + affine.zero_point;
    after.write(channel * row.size(), std::span(row));
  }
  Value* result = build.constant(after, Quantization::per_channel(std::move(channels)));
  result->name = weights->name;
  return result;
}

// Null if a unit is past what a float holds.
Value* s32_constant(Builder& build, std::span<const double> values, const Value* x, const Value* weights) {
  const OwnedTensor bias(ElementType::kI32, {std::ssize(values)});
  std::vector<Affine> units;
  for (size_t channel = 0; channel < values.size(); ++channel) {
    units.push_back({x->type.quantization.scale() * weights->type.quantization.at(channel).scale});
    if (!is_valid(bias.element, units.back())) return nullptr;
    bias.set(channel, std::rint(values[channel] / units.back().scale));
  }
  return build.constant(bias, Quantization::per_channel(std::move(units)));
}

// A bias that no S32 can stand for stays a float, and so does the layer's output.
Replacement convert_bias(const Node& node, Builder& build) {
  std::optional<Layer> layer = Layer::of(&node);
  if (!layer) return no_match();
  const Value* x = bytes_behind(layer->x);
  Value* weights = producer<ops::ToFloat>(layer->weights).input();
  if (!x || !weights || !is_byte(weights->element())) return no_match();
  const std::vector<double> values = real_bias(build, layer->bias, layer->channels());
  if (values.empty()) return no_match();

  std::vector<float> factors;
  for (const double value : values) factors.push_back(coarsening(value, x, weights, factors.size()));
  if (*std::max_element(factors.begin(), factors.end()) > 1) {
    weights = weights->is_known() ? coarsened(build, weights, factors) : nullptr;
    if (!weights) return no_match();
    layer->weights = to_float(build, weights);
  }
  Value* bias = s32_constant(build, values, x, weights);
  if (!bias) return no_match();
  if (layer->bias) bias->name = layer->bias->name;
  layer->bias = to_float(build, bias);
  return layer->add_to(build);
}

// ConvInteger and MatMulInteger come as integer layers already.
Replacement add_zeros(const Node& node, Builder& build) {
  if (!IntegerLayer::of(&node) || node.input(ops::kBias)) return no_match();
  std::vector<Value*> inputs = node.inputs;
  inputs.resize(std::max<size_t>(inputs.size(), ops::kBias + 1));
  const std::vector<double> zeros(inputs[ops::kWeights]->type.dims()[0].number());
  inputs[ops::kBias] = s32_constant(build, zeros, inputs[ops::kActivations], inputs[ops::kWeights]);
  return revise(build, node, node.op, inputs).output();
}

}  // namespace

void insert_s32_biases(Graph& graph) { rewrite_graph(graph, {convert_bias, add_zeros}, Revisit::kNo); }

}  // namespace onnxplan::compiler
