#include <numbers>

#include "runtime/ops/control/control_flow.h"
#include "runtime/ops/normalization/group_norm.h"
#include "runtime/ops/normalization/softmax.h"
#include "tests/compiler/random_graph.h"

namespace onnxplan::compiler {
namespace {

using enum BinaryFunction;
using enum UnaryFunction;
using Kind = ops::Reduce::Kind;

Value* activation(RandomGraph& g, Value* x) {
  return g.unary(g.dice.pick<kernels::Activation>({{kRelu},
                                                   {kRelu},
                                                   {kClip, -0.5F, 0.75F},
                                                   {kClip, 1, 2},
                                                   {kLeakyRelu, 0.1F},
                                                   {kSigmoid},
                                                   {kTanh},
                                                   {kHardSwish},
                                                   {kNeg},
                                                   {kSin},
                                                   {kIdentity}}),
                 x);
}

Value* either_way(RandomGraph& g, BinaryFunction function, Value* a, Value* b) {
  return g.dice.one_in(2) ? g.binary(function, a, b) : g.binary(function, b, a);
}

Value* with_partner(RandomGraph& g, Value* x) {
  const BinaryFunction function = g.dice.pick({kAdd, kAdd, kAdd, kSub, kMul, kMax});
  Value* partner = g.partner_for(x);
  return either_way(g, function, x, function == kMul ? g.of(kTanh, partner) : partner);
}

Value* with_constant(RandomGraph& g, Value* x) {
  if (g.dice.one_in(6)) return g.over(x, g.constant_for(x, 0.7F, 2));
  if (g.dice.one_in(8)) return g.binary(kPRelu, x, g.constant_for(x));
  const BinaryFunction function = g.dice.pick({kAdd, kAdd, kSub, kMul, kMul, kMin, kMax});
  const auto neutral = static_cast<float>(g.dice.between(0, 1));
  return either_way(g, function, x,
                    g.dice.one_in(5) ? g.constant_for(x, neutral, neutral) : g.constant_for(x));
}

Value* spelled_activation(RandomGraph& g, Value* x) {
  // Some are near misses.
  const double three = g.dice.pick({3, 3, 3, 2});
  Value* gated = g.dice.one_in(6) ? g.of(kTanh, g.partner_for(x)) : x;
  switch (g.dice.between(0, 3)) {
    case 0: return either_way(g, kMul, gated, g.maybe_keep(g.of(kSigmoid, x)));
    case 1: return g.over(g.times(gated, g.unary({kClip, 0, 6}, g.plus(x, g.number(three)))), g.number(6));
    case 2: return g.binary(kPow, g.of(kTanh, x), g.number(three));
    default:
      Value* curve = g.plus(g.of(kErf, g.over(x, g.number(std::numbers::sqrt2))), g.number(1));
      return g.times(g.maybe_keep(either_way(g, kMul, gated, curve)), g.number(1.5 / three));
  }
}

Value* spelled_norm(RandomGraph& g, Value* x) {
  const int64_t axis = g.dice.one_in(2) ? -1 : g.any_axis(x);
  Value* centred = g.dice.one_in(4) ? x : g.maybe_keep(g.minus(x, g.mean(x, {axis})));
  Value* variance = g.mean(g.binary(kPow, centred, g.number(2)), {g.dice.one_in(8) ? -1 : axis});
  Value* normalized = g.over(centred, g.of(kSqrt, g.plus(variance, g.number(0.25))));
  Value* stretched = g.times(normalized, g.constant_for(x));
  return g.plus(stretched, g.constant_for(x));
}

Value* group_norm(RandomGraph& g, Value* x) {
  if (x->type.rank() < 3) return nullptr;
  const Extents each{x->type.dims()[1].number()};
  return g.add(ops::GroupNorm{.groups = g.dice.between(0, 2), .epsilon = 0.25F},
               {x, g.random(each), g.random(each)});
}

Value* softmax(RandomGraph& g, Value* x) {
  const int64_t axis = g.any_axis(x);
  if (!g.dice.one_in(3)) return g.add(ops::Softmax{.axis = axis, .through_last_axis = g.dice.one_in(4)}, {x});
  Value* powers = g.of(kExp, g.minus(x, g.reduce(Kind::kMax, x, {axis})));
  return g.over(powers, g.reduce(Kind::kSum, powers, {axis}));
}

Value* reduction(RandomGraph& g, Value* x) {
  Integers axes;
  const bool is_spatial = g.dice.one_in(2);
  for (int64_t axis = 0; axis < std::ssize(x->type.dims()); ++axis) {
    if (is_spatial ? axis >= 2 : g.dice.one_in(3)) axes.push_back(axis);
  }
  const Kind kind = g.dice.pick({Kind::kMean, Kind::kMean, Kind::kMax});
  return g.reduce(kind, x, axes, !g.dice.one_in(3));
}

// Both sides meet where the condition changes.
Value* selection(RandomGraph& g, Value* x) {
  Value* other = g.partner_for(x);
  return g.add(ops::Where{}, {g.binary(kLess, x, other), other, x});
}

Value* round_trip(RandomGraph& g, Value* x) {
  return g.cast(g.cast(x, ElementType::kF64), ElementType::kF32);
}

// The condition is constant, or depends on the batch size.
Value* branch(RandomGraph& g, Value* x) {
  Value* constant = g.constant_for(x);
  std::vector<std::unique_ptr<Graph>> bodies;
  for (const BinaryFunction function : {kAdd, kMul}) {
    Graph& body = *bodies.emplace_back(std::make_unique<Graph>(Limits{}, /*speculative=*/true));
    Builder build(body);
    Value* captured = body.add_input("x", x->type);
    Value* result = build.binary(function, captured, body.add_input("c", constant->type));
    body.add_output("y", g.dice.one_in(4) ? captured : build.unary({kRelu}, result));
  }
  Value* condition = g.binary(kEqual, g.shape_of(x, 0, 1), g.integers({2}));
  return g.add_node(ops::If{}, {condition, x, constant}, 1, std::move(bodies)).output();
}

constexpr Growth kGrowths[] = {activation,   activation,    activation,    with_partner,  with_partner,
                               with_partner, with_constant, with_constant, with_constant, spelled_activation,
                               spelled_norm, group_norm,    softmax,       reduction,     reduction,
                               selection,    round_trip,    branch};

}  // namespace

std::span<const Growth> arithmetic_growths() { return kGrowths; }

}  // namespace onnxplan::compiler
