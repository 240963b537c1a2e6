// Gives convolutions with narrow groups a form that fills the kernels' vectors.

#include <algorithm>

#include "compiler/mutators/mutators.h"
#include "compiler/mutators/rewrite.h"
#include "runtime/ops/indexing/gather.h"
#include "runtime/ops/windows/conv.h"

namespace onnxplan::compiler {
namespace {

constexpr auto kPanelWidth = static_cast<int64_t>(kernels::kPanelWidth);

// From four on, copying the channels costs more than merging the groups does.
constexpr int64_t kMostRepeats = 3;

Value* regrouped(Builder& build, NodeView<ops::Conv> conv, int64_t groups, Value* x, Value* weights) {
  ops::Conv changed = conv.op();
  changed.groups = groups;
  return revise(build, conv.node(), changed, {x, weights, conv.input(ops::kBias), conv.input(ops::kResidual)})
      .output();
}

// With each input channel repeated, a depthwise convolution with a multiplier is a plain one.
Replacement repeat_depthwise_channels(NodeView<ops::Conv> conv, Builder& build) {
  Value* weights = conv.input(ops::kWeights);
  const size_t rank = conv.output()->type.rank();
  const Extents extents = weights->type.extents();
  const int64_t multiplier = extents[0] / conv->groups;
  if (conv->groups == 1 || extents[1] != 1 || multiplier < 2 || multiplier > kMostRepeats) return no_match();

  std::vector<int64_t> sources;
  for (int64_t channel = 0; channel < extents[0]; ++channel) sources.push_back(channel / multiplier);
  const ops::Gather repeat{.axis = static_cast<int64_t>(ops::channel_axis(conv->layout, rank))};
  return regrouped(build, conv, extents[0], build.add(repeat, {conv.input(), build.integers(sources)}),
                   weights);
}

// Groups that fit one panel together become one, with block-diagonal weights. The zeros take lanes that were
// idle, so the multiplications are the same, in longer sums with fewer and wider stores.
Replacement merge_narrow_groups(NodeView<ops::Conv> conv, Builder& build) {
  if (!is_known_f32(conv.input(ops::kWeights)) || !conv.output()->type.shape) return no_match();
  const Tensor narrow = conv.input(ops::kWeights)->tensor();
  const int64_t columns = narrow.extents[0] / conv->groups;
  if (narrow.size() == 0 || (columns == 1 && narrow.extents[1] == 1)) return no_match();
  int64_t merged = std::min(kPanelWidth / columns, conv->groups);
  while (merged > 1 && conv->groups % merged != 0) --merged;
  if (merged <= 1) return no_match();

  Extents extents = narrow.extents;
  extents[1] *= merged;
  const OwnedTensor wide(ElementType::kF32, extents);
  const std::span<float> to = wide.mutable_view<float>();
  std::fill(to.begin(), to.end(), 0.0F);
  const int64_t length = element_count(narrow.extents) / extents[0];
  for (int64_t row = 0; row < extents[0]; ++row) {
    const int64_t block = row / columns % merged;
    std::copy_n(narrow.view<float>().begin() + row * length, length,
                to.begin() + (row * merged + block) * length);
  }
  return regrouped(build, conv, conv->groups / merged, conv.input(), build.constant(wide));
}

}  // namespace

void regroup_convolutions(Graph& graph) {
  rewrite_graph(graph, {rule<repeat_depthwise_channels>, rule<merge_narrow_groups>});
}

}  // namespace onnxplan::compiler
