// Folds arithmetic with one constant for each channel into the weights and bias of the layer before it.
// A constant batchnorm is such arithmetic: a Mul and an Add.

#include <algorithm>
#include <cmath>

#include "compiler/mutators/layer.h"
#include "compiler/mutators/mutators.h"
#include "compiler/mutators/rewrite.h"
#include "runtime/ops/normalization/batch_norm.h"

namespace onnxplan::compiler {
namespace {

using PerChannel = std::vector<float>;

// Infinity times a weight of zero would make a NaN that the model did not have.
bool all_finite(const PerChannel& numbers) {
  return std::all_of(numbers.begin(), numbers.end(), [](float number) { return std::isfinite(number); });
}

Replacement batch_norm_to_arithmetic(NodeView<ops::BatchNorm> norm, Builder& build) {
  const std::vector<Value*>& inputs = norm.node().inputs;
  const auto is_known = [](const Value* input) { return input->is_known(); };
  if (norm.input()->element() != ElementType::kF32 ||
      !std::all_of(inputs.begin() + 1, inputs.end(), is_known)) {
    return no_match();
  }
  const size_t rank = norm.output()->type.rank();
  const size_t channels = norm.input(1)->tensor().size();
  if (channels == 0) return no_match();
  PerChannel scale;
  PerChannel shift;
  for (size_t channel = 0; channel < channels; ++channel) {
    const auto at = [&](size_t input) { return norm.input(input)->tensor().get<double>(channel); };
    const double factor = at(1) / std::sqrt(at(4) + norm->epsilon);
    scale.push_back(static_cast<float>(factor));
    shift.push_back(static_cast<float>(at(2) - at(3) * factor));
  }
  if (!all_finite(scale) || !all_finite(shift)) return no_match();

  Extents extents(rank < 2 ? 1 : rank - ops::channel_axis(norm->layout, rank), 1);
  extents[0] = static_cast<int64_t>(channels);
  const auto constant = [&](const PerChannel& numbers) {
    return build.copy_of({ElementType::kF32, extents, numbers.data()});
  };
  Value* product = build.binary(BinaryFunction::kMul, norm.input(), constant(scale));
  return build.binary(BinaryFunction::kAdd, product, constant(shift));
}

// The constant's number for each channel of the layer's output. Empty if it varies along any other axis.
PerChannel per_channel(const Value* constant, const Layer& layer) {
  if (!is_known_f32(constant)) return {};
  const Tensor tensor = constant->tensor();
  const auto channels = static_cast<size_t>(layer.channels());
  const size_t rank = layer.original->output()->type.rank();
  if (tensor.rank() > rank) return {};
  if (tensor.size() == 1) return PerChannel(channels, tensor.get<float>(0));

  const size_t from_end = rank - layer.channel_axis();
  if (tensor.size() != channels || tensor.rank() < from_end) return {};
  if (tensor.extents[tensor.rank() - from_end] != layer.channels()) return {};
  return {tensor.view<float>().begin(), tensor.view<float>().end()};
}

// Multiplies each slice along the first axis by its own factor.
Value* scale_rows(const Value* constant, const PerChannel& factors, Builder& build) {
  const Tensor before = constant->tensor();
  const OwnedTensor after(ElementType::kF32, before.extents);
  const size_t length = before.size() / factors.size();
  const float* from = before.view<float>().data();
  float* to = after.mutable_view<float>().data();
  for (const float factor : factors) {
    to = std::transform(from, from + length, to, [factor](float weight) { return weight * factor; });
    from += length;
  }
  Value* result = build.constant(after);
  result->name = constant->name;
  return result;
}

bool fold_scale(Layer& layer, const PerChannel& scale, Builder& build) {
  if (layer.residual || !is_known_f32(layer.weights) || !all_finite(scale)) return false;
  layer.weights = scale_rows(layer.weights, scale, build);
  if (layer.bias) layer.bias = scale_rows(layer.bias, scale, build);
  return true;
}

bool fold_shift(Layer& layer, PerChannel shift, Builder& build) {
  for (size_t channel = 0; layer.bias && channel < shift.size(); ++channel) {
    shift[channel] += layer.bias->tensor().get<float>(channel);
  }
  layer.bias = build.reals(shift);
  return true;
}

bool fold(Layer& layer, BinaryFunction function, PerChannel constant, bool constant_first, Builder& build) {
  switch (function) {
    case BinaryFunction::kAdd: return fold_shift(layer, constant, build);
    case BinaryFunction::kMul: return fold_scale(layer, constant, build);
    case BinaryFunction::kSub:
      if (constant_first) {
        return fold_scale(layer, PerChannel(constant.size(), -1), build) &&
               fold_shift(layer, constant, build);
      }
      for (float& number : constant) number = -number;
      return fold_shift(layer, constant, build);
    case BinaryFunction::kDiv:
      for (float& number : constant) number = 1 / number;
      return !constant_first && fold_scale(layer, constant, build);
    default: return false;
  }
}

Replacement fold_into_layer(NodeView<ops::Binary> binary, Builder& build) {
  const bool constant_first = binary.input(0)->is_known();
  std::optional<Layer> layer = Layer::of(sole_producer(binary.input(constant_first ? 1 : 0)));
  if (!layer || !layer->activation.is_identity() || (layer->bias && !is_known_f32(layer->bias)))
    return no_match();
  const PerChannel constant = per_channel(binary.input(constant_first ? 0 : 1), *layer);
  if (constant.empty() || !fold(*layer, binary->function, constant, constant_first, build)) return no_match();
  layer->activation = binary->activation;
  return layer->add_to(build);
}

}  // namespace

void lower_batch_norms(Graph& graph) { rewrite_graph(graph, {rule<batch_norm_to_arithmetic>}); }

void fold_channel_arithmetic(Graph& graph) { rewrite_graph(graph, {rule<fold_into_layer>}); }

}  // namespace onnxplan::compiler
