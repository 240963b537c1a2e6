// Folds the normalization of a picture's bytes into the convolution that reads it. The scale always goes into
// the weights. The shift goes into the bias only if there is no padding, whose zeros must not be shifted.

#include <algorithm>
#include <cmath>

#include "compiler/mutators/integer_nodes.h"
#include "compiler/mutators/layer.h"
#include "compiler/mutators/mutators.h"
#include "compiler/mutators/readers.h"
#include "compiler/mutators/rearrange.h"
#include "runtime/ops/movement/transpose.h"

namespace onnxplan::compiler {
namespace {

// A value seen as transpose(source, perm) * scales + shifts, with one of each for a channel.
struct Normalization {
  Value* source = nullptr;
  Permutation perm;
  size_t channel_axis = 0;  // The source's.
  std::vector<double> scales;
  std::vector<double> shifts;

  // Takes in the node that made the source, if that is of this kind and has no other reader.
  bool reach_back() {
    if (sole_producer<ops::Transpose>(source)) {
      const Transposed earlier(source);
      if (earlier.source == source) return false;
      source = earlier.source;
      perm = compose(earlier.perm, perm);
      channel_axis = static_cast<size_t>(earlier.perm[channel_axis]);
      return true;
    }
    const auto binary = sole_producer<ops::Binary>(source);
    if (!binary || !binary->activation.is_identity() || !same_type(binary.input(0), source) ||
        !is_per_channel(binary.input(1)) || !take_in(binary->function, binary.input(1)->tensor())) {
      return false;
    }
    source = binary.input(0);
    return true;
  }

  bool is_per_channel(const Value* constant) const {
    if (!is_known_f32(constant)) return false;
    const Tensor numbers = constant->tensor();
    const size_t from_end = perm.size() - channel_axis;
    return numbers.size() == 1 || (numbers.size() == scales.size() && numbers.rank() >= from_end &&
                                   numbers.extents[numbers.rank() - from_end] == std::ssize(scales));
  }

  bool take_in(BinaryFunction function, const Tensor& numbers) {
    for (size_t channel = 0; channel < scales.size(); ++channel) {
      const auto number = numbers.get<double>(channel % numbers.size());
      switch (function) {
        case BinaryFunction::kAdd: shifts[channel] += scales[channel] * number; break;
        case BinaryFunction::kSub: shifts[channel] -= scales[channel] * number; break;
        case BinaryFunction::kMul: scales[channel] *= number; break;
        case BinaryFunction::kDiv: scales[channel] /= number; break;
        default: return false;
      }
    }
    return true;
  }
};

bool has_padding(const ops::Window& window) {
  return window.pads_to_same() || std::ranges::any_of(window.pads, [](int64_t pad) { return pad != 0; });
}

// Moves the scales into the weights, and `shifts` into the bias.
void absorb(Layer& layer, const std::vector<double>& scales, const std::vector<double>& shifts,
            Builder& build) {
  const Tensor before = layer.weights->tensor();
  const OwnedTensor after(ElementType::kF32, before.extents);
  const size_t taps = before.size() / scales.size() / static_cast<size_t>(layer.channels());
  std::vector<float> bias;
  for (size_t at = 0; at < before.size();) {
    double sum = layer.bias ? layer.bias->tensor().get<double>(bias.size()) : 0;
    for (size_t input = 0; input < scales.size() * taps; ++input, ++at) {
      const double weight = before.view<float>()[at];
      after.mutable_view<float>()[at] = static_cast<float>(weight * scales[input / taps]);
      sum += weight * shifts[input / taps];
    }
    bias.push_back(static_cast<float>(sum));
  }
  layer.weights = build.constant(after);
  layer.bias = build.reals(bias);
}

Value* shifted(Value* x, size_t channel_axis, const std::vector<float>& offsets, Builder& build) {
  const Shape& shape = x->type.dims();
  Extents extents(shape.size() - channel_axis, 1);
  extents[0] = std::ssize(offsets);
  // Three channels are too short for a vector, so they are repeated for a whole row of pixels.
  if (extents.size() == 1) extents.insert(0, shape[channel_axis - 1].number_or(1));
  const OwnedTensor constant(ElementType::kF32, extents);
  for (size_t at = 0; at < constant.size(); at += offsets.size()) constant.write(at, std::span(offsets));
  Value* sum = build.binary(BinaryFunction::kAdd, x, build.constant(constant));
  sum->producer->name = x->producer->name;
  return sum;
}

Replacement fold_into_convolution(NodeView<ops::Conv> conv, Builder& build) {
  Layer layer = *Layer::of(&conv.node());
  if (conv->groups != 1 || !is_known_f32(layer.weights) || layer.weights->tensor().size() == 0 ||
      (layer.bias && !is_known_f32(layer.bias))) {
    return no_match();
  }
  const size_t rank = layer.x->type.rank();
  const auto channels = static_cast<size_t>(layer.weights->type.extents()[1]);
  Normalization found{layer.x, identity_permutation(rank), ops::channel_axis(layer.layout, rank),
                      std::vector(channels, 1.0), std::vector(channels, 0.0)};
  while (found.reach_back()) continue;
  if (found.source == layer.x || !bytes_behind(found.source)) return no_match();
  const auto is_finite = [](float weight) { return std::isfinite(weight); };
  if (!std::ranges::all_of(layer.weights->tensor().view<float>(), is_finite) ||
      counts_for_a_decision(layer.weights, conv.output())) {
    return no_match();
  }

  std::vector<float> offsets;
  for (size_t channel = 0; channel < channels; ++channel) {
    offsets.push_back(static_cast<float>(found.shifts[channel] / found.scales[channel]));
    if (!std::isnormal(static_cast<float>(found.scales[channel])) || !std::isfinite(offsets.back()))
      return no_match();
  }
  Value* x = found.source;
  if (has_padding(conv->window) && std::ranges::count(offsets, 0) < std::ssize(offsets)) {
    x = shifted(x, found.channel_axis, offsets, build);
    std::ranges::fill(found.shifts, 0);
  }
  layer.x = transposed(build, x, found.perm);
  absorb(layer, found.scales, found.shifts, build);
  return layer.add_to(build);
}

}  // namespace

void fold_input_scaling(Graph& graph) { rewrite_graph(graph, {rule<fold_into_convolution>}, Revisit::kNo); }

}  // namespace onnxplan::compiler
