#include "runtime/ops/indexing/gather.h"
#include "runtime/ops/movement/concat.h"
#include "runtime/ops/movement/pad.h"
#include "runtime/ops/movement/reshape.h"
#include "runtime/ops/movement/slice.h"
#include "runtime/ops/movement/transpose.h"
#include "tests/compiler/random_graph.h"

namespace onnxplan::compiler {
namespace {

int64_t channels_or_any_axis(RandomGraph& g, const Value* x) {
  return x->type.rank() > 1 && g.dice.one_in(2) ? 1 : g.any_axis(x);
}

Value* transpose(RandomGraph& g, Value* x) {
  if (x->type.rank() == 4 && g.dice.one_in(2)) {
    return g.transpose(x, g.dice.pick<Integers>({{0, 2, 3, 1}, {0, 3, 1, 2}}));
  }
  Integers perm;
  for (int64_t axis = 0; axis < std::ssize(x->type.dims()); ++axis) {
    perm.insert(perm.begin() + g.dice.between(0, axis), axis);
  }
  return g.transpose(x, perm);
}

// Joins an axis with the next, or halves it, by a target that is computed from the shape.
Value* reshape(RandomGraph& g, Value* x) {
  const int64_t axis = g.any_axis(x);
  const bool halves = x->type.dims()[axis].number_or(1) % 2 == 0 && g.dice.one_in(2);
  Value* target = g.concat({g.shape_of(x, 0, axis), g.integers(halves ? Integers{2, -1} : Integers{-1}),
                            g.shape_of(x, axis + (halves ? 1 : 2))},
                           0);
  return g.add(ops::Reshape{}, {x, target});
}

Value* unit_axis(RandomGraph& g, Value* x) {
  const int64_t axis = g.any_axis(x);
  return x->type.dims()[axis] == 1 ? g.squeeze(x, {axis}) : g.unsqueeze(x, {axis + g.dice.between(0, 1)});
}

Value* channel_shuffle(RandomGraph& g, Value* x) {
  if (x->type.rank() != 4 || x->type.dims()[1].number() % 2 != 0) return nullptr;
  Value* target = g.concat({g.shape_of(x, 0, 1), g.integers({2, -1}), g.shape_of(x, 2)}, 0);
  Value* swapped = g.transpose(g.add(ops::Reshape{}, {x, target}), {0, 2, 1, 3, 4});
  return g.add(ops::Reshape{}, {swapped, g.shape_of(x)});
}

Value* concat(RandomGraph& g, Value* x) {
  std::vector<Value*> parts{x};
  for (int64_t left = g.dice.between(0, 2); left >= 0; --left) {
    Value* part = g.dice.one_in(2) ? g.any_value() : g.partner_for(x);
    if (x->type.rank() > 2 && g.dice.one_in(3)) part = g.maybe_keep(g.conv(x, g.dice.pick({2, 5, 16})));
    parts.insert(parts.begin() + g.dice.between(0, std::ssize(parts)),
                 g.dice.one_in(3) ? g.relu(part) : part);
  }
  const int64_t axis = channels_or_any_axis(g, x);
  std::erase_if(parts, [&](const Value* part) {
    Shape shape = part->type.dims();
    if (shape.size() == x->type.rank()) shape[axis] = x->type.dims()[axis];
    return shape != x->type.dims();
  });
  return g.concat(parts, axis);
}

Value* split(RandomGraph& g, Value* x) {
  const int64_t axis = channels_or_any_axis(g, x);
  const int64_t length = x->type.dims()[axis].number();
  const int64_t first = g.dice.between(0, length);
  const Node& parts = g.add_node(ops::Split{.axis = axis}, {x, g.integers({first, length - first})}, 2);
  g.keep(parts.output(0));
  return g.dice.one_in(3) ? g.concat({g.relu(parts.output(1)), parts.output(0)}, axis) : parts.output(1);
}

Value* slice(RandomGraph& g, Value* x) {
  const auto [start, end, step] = g.dice.pick<std::array<int64_t, 3>>(
      {{0, INT64_MAX, 1}, {1, INT64_MAX, 1}, {0, 2, 1}, {0, -1, 1}, {0, INT64_MAX, 2}, {-1, INT64_MIN, -1}});
  return g.add(ops::Slice{}, {x, g.integers({start}), g.integers({end}),
                              g.integers({channels_or_any_axis(g, x)}), g.integers({step})});
}

// As queries, keys and values are taken from one product.
Value* part_of_last_axis(RandomGraph& g, Value* x) {
  Value* leading = g.shape_of(x, 0, -1);
  if (x->type.dims().back().number() % 2 != 0) return nullptr;
  Value* halves = g.add(ops::Reshape{}, {x, g.concat({leading, g.integers({2, -1})}, 0)});
  const int64_t start = g.dice.between(0, 1);
  Value* part = g.maybe_keep(g.slice(halves, g.dice.pick({-2, -2, -1}), start, start + 1));
  return g.add(ops::Reshape{}, {part, g.concat({leading, g.integers({-1})}, 0)});
}

Value* pad(RandomGraph& g, Value* x) {
  using Mode = ops::Pad::Mode;
  Integers pads;
  while (pads.size() < 2 * x->type.rank()) pads.push_back(g.dice.pick({0, 0, 0, 0, 1}));
  return g.add(ops::Pad{.mode = g.dice.pick({Mode::kConstant, Mode::kReflect, Mode::kEdge})},
               {x, g.integers(pads)});
}

Value* gather(RandomGraph& g, Value* x) {
  const ops::Gather op{.axis = g.any_axis(x)};
  return g.add(op, {x, g.dice.one_in(2) ? g.integer(-1) : g.integers({-1, 0, 0})});
}

Value* expand(RandomGraph& g, Value* x) {
  Value* expanded = g.add(ops::Expand{}, {g.partner_for(x), g.shape_of(x)});
  return g.dice.one_in(2) ? g.plus(x, expanded) : expanded;
}

constexpr Growth kMovementGrowths[] = {
    transpose, transpose, reshape, reshape, unit_axis, channel_shuffle, concat, concat,           concat,
    split,     split,     slice,   slice,   pad,       gather,          expand, part_of_last_axis};

}  // namespace

std::span<const Growth> movement_growths() { return kMovementGrowths; }

}  // namespace onnxplan::compiler
