#include <cmath>

#include "runtime/ops/movement/reshape.h"
#include "runtime/ops/normalization/softmax.h"
#include "runtime/ops/products/matmul.h"
#include "runtime/ops/sampling/resize.h"
#include "runtime/ops/windows/pool.h"
#include "tests/compiler/random_graph.h"

namespace onnxplan::compiler {
namespace {

using AutoPad = ops::Window::AutoPad;

Integers list_of(RandomGraph& g, size_t count, int64_t low, int64_t high) {
  Integers list;
  while (list.size() < count) list.push_back(g.dice.between(low, high));
  return list;
}

ops::Window window_for(RandomGraph& g, const Integers& kernel) {
  ops::Window window;
  if (g.dice.one_in(4)) window.strides = list_of(g, kernel.size(), 1, 2);
  if (g.dice.one_in(8)) window.dilations = list_of(g, kernel.size(), 1, 2);
  if (g.dice.one_in(6)) {
    window.auto_pad = g.dice.pick({AutoPad::kSameUpper, AutoPad::kSameLower, AutoPad::kValid});
    return window;
  }
  const bool is_even = !g.dice.one_in(4);
  for (size_t side = 0; side < 2 * kernel.size(); ++side) {
    const int64_t size = kernel[side % kernel.size()];
    window.pads.push_back(is_even ? (size - 1) / 2 : g.dice.between(0, size - 1));
  }
  return window;
}

Value* maybe_padded(RandomGraph& g, Value* x) {
  if (!g.dice.one_in(4)) return x;
  Integers pads = list_of(g, 2 * x->type.rank(), 0, 1);
  pads[0] = pads[1] = pads[x->type.rank()] = pads[x->type.rank() + 1] = 0;
  return g.maybe_keep(g.pad(x, pads, g.dice.pick({0.0, 0.0, 0.0, -0.5})));
}

// What usually follows a layer.
Value* with_tail(RandomGraph& g, Value* y) {
  if (y->type.rank() > 1 && g.dice.one_in(3)) y = g.batch_norm(g.maybe_keep(y));
  if (g.dice.one_in(3)) y = g.plus(y, g.partner_for(g.maybe_keep(y)));
  return g.dice.one_in(2) ? g.relu(g.maybe_keep(y)) : y;
}

Value* convolution(RandomGraph& g, Value* x) {
  if (x->type.rank() < 3) return nullptr;
  const int64_t channels = x->type.dims()[1].number();
  int64_t groups = g.dice.pick<int64_t>({1, 1, 1, 2, 4, channels, channels});
  if (channels % groups != 0) groups = 1;
  const int64_t columns = groups == 1 ? g.dice.pick({1, 3, 8, 16, 18}) : g.dice.pick({1, 1, 2, 3, 5});
  const size_t spatial = x->type.rank() - 2;
  const Integers kernel =
      g.dice.one_in(4) ? list_of(g, spatial, 1, 3) : Integers(spatial, g.dice.pick({1, 3}));
  Extents extents{g.dice.one_in(2) ? channels : groups * columns, channels / groups};
  extents.append(kernel);

  const std::vector<Value*> inputs{maybe_padded(g, x), g.weights(extents),
                                   g.dice.one_in(2) ? g.random({extents[0]}) : nullptr};
  const ops::Window window = window_for(g, kernel);
  const Op op = g.dice.one_in(6) ? Op(ops::ConvTranspose{.window = window, .groups = groups})
                                 : Op(ops::Conv{.window = window, .groups = groups});
  if (g.dice.one_in(10)) g.keep(g.batch_norm(g.add(op, {g.relu(inputs[0]), inputs[1], inputs[2]})));
  return with_tail(g, g.add(op, inputs));
}

Value* pooling(RandomGraph& g, Value* x) {
  if (x->type.rank() < 3) return nullptr;
  ops::Pool pool{.kind = g.dice.pick({ops::Pool::Kind::kMax, ops::Pool::Kind::kAverage}),
                 .kernel = list_of(g, x->type.rank() - 2, 1, 3),
                 .ceil_mode = g.dice.one_in(5),
                 .count_include_pad = g.dice.one_in(2)};
  pool.window = window_for(g, pool.kernel);
  pool.window.dilations.clear();  // A dilated window may miss the input altogether.
  return g.add(pool, {maybe_padded(g, x)});
}

Value* resize(RandomGraph& g, Value* x) {
  std::vector<float> scales(x->type.rank(), 1);
  for (size_t axis = 2; axis < scales.size(); ++axis) scales[axis] = g.dice.pick({1.0F, 2.0F, 1.5F});
  const ops::Resize op{.mode = g.dice.pick({ops::Resize::Mode::kNearest, ops::Resize::Mode::kLinear})};
  return g.add(op, {x, nullptr, g.reals(scales)});
}

Value* dense(RandomGraph& g, Value* x) {
  if (g.dice.one_in(2)) x = g.add(ops::Flatten{.axis = g.dice.one_in(3) ? g.any_axis(x) : 1}, {x});
  const int64_t depth = x->type.dims().back().number();
  const int64_t columns = g.dice.pick<int64_t>({1, 5, 17, std::min<int64_t>(depth, 32)});
  Value* weights = g.weights({columns, depth});
  const ops::MatMul product{.rhs_transposed = g.dice.one_in(2), .scale = g.dice.pick({1.0F, 0.5F})};
  Value* y = g.add(product, {x, product.rhs_transposed ? weights : g.transpose(weights, {1, 0})});
  return with_tail(g, g.dice.one_in(2) ? g.plus(y, g.random({columns})) : y);
}

// As exporters write a Gemm over the last axis.
Value* flattened_dense(RandomGraph& g, Value* x) {
  const int64_t depth = x->type.dims().back().number();
  Value* rows = g.matmul(g.reshape(x, {-1, depth}), g.weights({depth, depth}));
  return with_tail(g, g.add(ops::Reshape{}, {g.plus(rows, g.random({depth})), g.shape_of(x)}));
}

Value* swap_last_two(RandomGraph& g, Value* x) {
  Integers perm;
  while (perm.size() < x->type.rank()) perm.push_back(std::ssize(perm));
  std::swap(perm[perm.size() - 2], perm.back());
  return g.transpose(x, perm);
}

Value* attention(RandomGraph& g, Value* x) {
  if (x->type.rank() < 2) return nullptr;
  Value* inputs[] = {g.of(UnaryFunction::kTanh, x), g.of(UnaryFunction::kTanh, g.partner_for(x)), x};
  const bool splits_heads =
      x->type.rank() == 3 && x->type.dims()[2].number_or(1) % 2 == 0 && g.dice.one_in(2);
  if (splits_heads && inputs[1]->type.dims().back() != x->type.dims().back()) return nullptr;
  for (Value*& input : inputs) {
    if (splits_heads) input = g.transpose(g.reshape(input, {0, 0, 2, -1}), {0, 2, 1, 3});
  }
  Value* scores = g.times(g.maybe_keep(g.matmul(inputs[0], swap_last_two(g, inputs[1]))), g.number(0.25));
  if (g.dice.one_in(2)) scores = g.plus(scores, g.partner_for(scores));
  Value* shares = g.maybe_keep(g.add(ops::Softmax{.axis = g.dice.pick({-1, -1, -1, -2})}, {scores}));
  Value* mixed = g.matmul(shares, inputs[2]);
  return splits_heads ? g.reshape(g.transpose(mixed, {0, 2, 1, 3}), {0, 0, -1}) : mixed;
}

constexpr Growth kLayerGrowths[] = {convolution,     convolution, convolution, convolution, convolution,
                                    convolution,     pooling,     pooling,     resize,      dense,
                                    flattened_dense, attention,   with_tail};

}  // namespace

std::span<const Growth> layer_growths() { return kLayerGrowths; }

}  // namespace onnxplan::compiler
