// Hands a Pad to the convolution or pooling after it, which pads without a copy.

#include <algorithm>
#include <cmath>

#include "compiler/mutators/mutators.h"
#include "compiler/mutators/rearrange.h"
#include "compiler/mutators/rewrite.h"
#include "runtime/ops/integer/layers.h"
#include "runtime/ops/movement/pad.h"
#include "runtime/ops/movement/transpose.h"
#include "runtime/ops/windows/pool.h"

namespace onnxplan::compiler {
namespace {

using AutoPad = ops::Window::AutoPad;

// The constant that a Pad fills with, if it is known.
std::optional<double> filling_of(NodeView<ops::Pad> pad) {
  if (!pad || pad->mode != ops::Pad::Mode::kConstant) return std::nullopt;
  const Value* value = pad.input(2);
  return !value || element_count(value->type.dims()) == 0 ? 0 : scalar_of(value);
}

// Adds the Pad's margins to the window's. Fails if it crops, or pads the batch or the channels.
bool widen(ops::Window& window, ops::Layout layout, NodeView<ops::Pad> pad) {
  const Value* axes = pad.input(3);
  if (!pad.input(1)->is_known() || (axes && !axes->is_known())) return false;
  if (window.auto_pad == AutoPad::kSameUpper || window.auto_pad == AutoPad::kSameLower) return false;
  const size_t rank = pad.output()->type.rank();
  const Tensor listed = axes ? axes->tensor() : Tensor{};
  const auto margins = ops::Pad::margins(rank, pad.input(1)->tensor(), axes ? &listed : nullptr);

  if (window.auto_pad == AutoPad::kValid) window.pads.clear();
  window.auto_pad = AutoPad::kNotSet;
  window.pads.resize(2 * (rank - 2));
  for (size_t axis = 0; axis < rank; ++axis) {
    const auto [before, after] = margins[axis];
    if (before == 0 && after == 0) continue;
    if (before < 0 || after < 0 || axis == 0 || axis == ops::channel_axis(layout, rank)) return false;
    const size_t spatial = axis - ops::first_spatial_axis(layout);
    window.pads[spatial] += before;
    window.pads[spatial + rank - 2] += after;
  }
  return true;
}

// Takes a Pad with this filling into the convolution's window, and returns the input to read instead, or
// null. At a model's input, the change of layout stands between the two.
Value* take_pad(Builder& build, ops::Conv& conv, Value* x, double filling) {
  const auto transpose = sole_producer<ops::Transpose>(x);
  const auto pad = producer<ops::Pad>(transpose ? transpose.input() : x);
  if (filling_of(pad) != filling) return nullptr;
  if (!transpose) return widen(conv.window, conv.layout, pad) ? pad.input() : nullptr;
  const size_t rank = x->type.rank();
  const bool changes_layout =
      conv.layout == ops::Layout::kChannelsLast && transpose->permutation(rank) == channels_to_the_end(rank);
  if (!changes_layout || !widen(conv.window, ops::Layout::kChannelsFirst, pad)) return nullptr;
  return build.add(transpose.op(), {pad.input()});
}

Replacement pad_inside_convolution(NodeView<ops::Conv> conv, Builder& build) {
  if (!conv.output()->type.shape) return no_match();
  ops::Conv padded = conv.op();
  std::vector<Value*> inputs = conv.node().inputs;
  inputs[0] = take_pad(build, padded, inputs[0], 0);
  return inputs[0] ? revise(build, conv.node(), padded, inputs).output() : nullptr;
}

Replacement pad_inside_integer_convolution(NodeView<ops::IntegerConv> conv, Builder& build) {
  if (conv.input(ops::kRunTimeZeroPoint) || !conv.output()->type.shape) return no_match();
  const TensorType& x = conv.input()->type;
  ops::IntegerConv padded = conv.op();
  std::vector<Value*> inputs = conv.node().inputs;
  inputs[0] = take_pad(build, padded.form, inputs[0], padding_byte(x.element, x.quantization.zero_point()));
  return inputs[0] ? build.add(padded, inputs) : nullptr;
}

// A pool's own padding takes no part in a maximum. The Pad's does, unless nothing can be below it.
bool never_wins_a_maximum(double filling, const Value* x) {
  if (is_byte(x->element())) return filling == lowest_byte(x->element());
  return filling == -INFINITY || (filling <= 0 && argument_of(x, UnaryFunction::kRelu));
}

Replacement pad_inside_pool(NodeView<ops::Pool> pool, Builder& build) {
  const auto pad = producer<ops::Pad>(pool.input());
  const std::optional<double> filling = filling_of(pad);
  // With ceil_mode, whether the last window exists depends on whose padding it starts in.
  if (!filling || pool->ceil_mode || pool.node().outputs.size() > 1 || !pool.output()->type.shape)
    return no_match();
  const auto any_above = [](const std::vector<int64_t>& list, int64_t most) {
    return std::any_of(list.begin(), list.end(), [&](int64_t number) { return number > most; });
  };

  ops::Pool padded = pool.op();
  if (pool->kind == ops::Pool::Kind::kMax) {
    if (!never_wins_a_maximum(*filling, pad.input())) return no_match();
  } else {
    if (*filling != 0 || (!pool->count_include_pad && any_above(pool->window.pads, 0))) return no_match();
    padded.count_include_pad = true;
  }
  if (any_above(pool->window.dilations, 1) || !widen(padded.window, padded.layout, pad)) return no_match();
  // Every window must still meet the input.
  for (size_t side = 0; side < padded.window.pads.size(); ++side) {
    if (padded.window.pads[side] >= padded.kernel[side % padded.kernel.size()]) return no_match();
  }
  // So must the windows that fit in the padding alone, if the input turns out to be empty.
  const size_t axes = padded.kernel.size();
  for (size_t axis = 0; axis < axes; ++axis) {
    const Dim input = pad.input()->type.dims()[ops::first_spatial_axis(padded.layout) + axis];
    const int64_t padding = padded.window.pads[axis] + padded.window.pads[axes + axis];
    if (!below(0, input) && padding >= padded.kernel[axis]) return no_match();
  }
  return build.add(padded, {pad.input()});
}

}  // namespace

void fold_pads(Graph& graph) {
  rewrite_graph(graph,
                {rule<pad_inside_convolution>, rule<pad_inside_integer_convolution>, rule<pad_inside_pool>});
}

}  // namespace onnxplan::compiler
