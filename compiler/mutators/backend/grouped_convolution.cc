// Gives convolutions with narrow groups a form that fills the kernels' vectors.

#include <algorithm>

#include "compiler/mutators/mutators.h"
#include "compiler/mutators/rewrite.h"
#include "runtime/ops/indexing/gather.h"
#include "runtime/ops/integer/layers.h"

namespace onnxplan::compiler {
namespace {

constexpr auto kPanelWidth = static_cast<int64_t>(kernels::kPanelWidth);

// Beyond these, copying the channels costs more than merging the groups does. Floats are copied by vector.
constexpr int64_t kMostFloatRepeats = 8;
constexpr int64_t kMostByteRepeats = 3;

// A float convolution, or the form of an integer one. Null for any other node.
const ops::Conv* convolution_of(const Node& node) {
  const auto* integer = node.op.as<ops::IntegerConv>();
  return integer ? &integer->form : node.op.as<ops::Conv>();
}

Value* regrouped(Builder& build, const Node& node, int64_t groups, Value* x, Value* weights) {
  ops::Conv form = *convolution_of(node);
  form.groups = groups;
  const auto* integer = node.op.as<ops::IntegerConv>();
  std::vector<Value*> inputs = node.inputs;
  inputs[ops::kActivations] = x;
  inputs[ops::kWeights] = weights;
  return revise(build, node, integer ? Op(ops::IntegerConv{form, integer->output}) : Op(form), inputs)
      .output();
}

// Whether every channel has a weight that stands for 0. In a synthetic graph the nearest will do.
bool can_hold_zeros(const Value* weights, const Graph& graph) {
  const std::span<const Affine> channels = weights->type.quantization.entries();
  return graph.is_synthetic() || std::all_of(channels.begin(), channels.end(), [&](Affine channel) {
           return padding_byte(weights->element(), channel.zero_point) == channel.zero_point;
         });
}

// With each input channel repeated, a depthwise convolution with a multiplier is a plain one.
Replacement repeat_depthwise_channels(const Node& node, Builder& build) {
  const ops::Conv* conv = convolution_of(node);
  if (!conv) return no_match();
  Value* weights = node.input(ops::kWeights);
  const size_t rank = node.output()->type.rank();
  const Extents extents = weights->type.extents();
  const int64_t multiplier = extents[0] / conv->groups;
  const int64_t most = node.op.as<ops::Conv>() ? kMostFloatRepeats : kMostByteRepeats;
  if (conv->groups == 1 || extents[1] != 1 || multiplier < 2 || multiplier > most) return no_match();

  std::vector<int64_t> sources;
  for (int64_t channel = 0; channel < extents[0]; ++channel) sources.push_back(channel / multiplier);
  const ops::Gather repeat{.axis = static_cast<int64_t>(ops::channel_axis(conv->layout, rank))};
  return regrouped(build, node, extents[0], build.add(repeat, {node.input(0), build.integers(sources)}),
                   weights);
}

// Groups that fit one panel together become one, with block-diagonal weights. The zeros take lanes that were
// idle, so the multiplications are the same, in longer sums with fewer and wider stores. In floats, zero
// times NaN would cross the groups, so the CPU back end merges those in each run that allows it.
Replacement merge_narrow_groups(const Node& node, Builder& build) {
  if (!node.op.as<ops::IntegerConv>()) return no_match();
  const ops::Conv* conv = convolution_of(node);
  const Value* weights = node.input(ops::kWeights);
  if (!weights->is_known() || !node.output()->type.shape) return no_match();
  if (!can_hold_zeros(weights, build.graph())) return no_match();
  const Tensor narrow = weights->tensor();
  const int64_t columns = narrow.extents[0] / conv->groups;
  if (narrow.size() == 0 || (columns == 1 && narrow.extents[1] == 1)) return no_match();
  int64_t merged = std::min(kPanelWidth / columns, conv->groups);
  while (merged > 1 && conv->groups % merged != 0) --merged;
  if (merged <= 1) return no_match();

  Extents extents = narrow.extents;
  extents[1] *= merged;
  const OwnedTensor wide(narrow.element, extents);
  const int64_t length = element_count(narrow.extents) / extents[0];
  std::vector<double> values(length * merged);
  for (int64_t row = 0; row < extents[0]; ++row) {
    std::fill(values.begin(), values.end(), narrow.quantization->at(row).zero_point);
    narrow.read(row * length, std::span(values).subspan(row / columns % merged * length, length));
    wide.write(row * values.size(), std::span(values));
  }
  return regrouped(build, node, conv->groups / merged, node.input(0),
                   build.constant(wide, *narrow.quantization));
}

}  // namespace

void regroup_convolutions(Graph& graph) {
  rewrite_graph(graph, {repeat_depthwise_channels, merge_narrow_groups});
}

}  // namespace onnxplan::compiler
