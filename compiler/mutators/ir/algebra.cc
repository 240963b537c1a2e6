// Gives simple arithmetic its cheapest spelling, which is also the one that the recognizers look for.

#include <algorithm>
#include <cmath>

#include "compiler/mutators/ir/reduction.h"
#include "compiler/mutators/mutators.h"
#include "compiler/mutators/rewrite.h"

namespace onnxplan::compiler {
namespace {

using enum BinaryFunction;
using enum UnaryFunction;

// Whether the value is +0, more than that, or NaN.
bool has_no_minus_sign(const Value* value, int depth = 6) {
  if (const std::optional<double> number = scalar_of(value)) return !std::signbit(*number);
  if (!value->producer || depth == 0) return false;
  const Node& node = *value->producer;
  const auto holds_for = [&](size_t input) { return has_no_minus_sign(node.input(input), depth - 1); };
  if (const auto* unary = node.op.as<ops::Unary>()) {
    const auto [function, low, high] = unary->function;
    return function == kAbs || function == kExp || (function == kClip && low > 0 && high > 0);
  }
  if (const auto [a, b] = operands_of(value, kMul); a) return a == b || (holds_for(0) && holds_for(1));
  if (const auto [x, addend] = with_scalar(value, kAdd); addend > 0 && argument_of(x, kRelu)) return true;
  if (operands_of(value, kAdd).a || operands_of(value, kDiv).a) return holds_for(0) && holds_for(1);
  if (const auto* reduce = node.op.as<ops::Reduce>()) {
    using enum ops::Reduce::Kind;
    if (reduce->kind == kSum || reduce->kind == kMean) return holds_for(0);
    return reduce->kind == kL1 || reduce->kind == kL2 || reduce->kind == kSumSquare;
  }
  return node.op.traits().role == Role::kReshapes && holds_for(0);
}

// x ^ 0.5. Unlike a square root, it is +0 for -0, and infinity for minus infinity.
Value* half_power(Value* x, Builder& build) {
  Value* root = build.unary({kSqrt}, x);
  if (has_no_minus_sign(x)) return root;
  return build.add(ops::Where{}, {build.binary(kEqual, x, build.scalar(x->element(), -HUGE_VAL)),
                                  build.scalar(x->element(), HUGE_VAL), build.unary({kAbs}, root)});
}

Replacement small_power(NodeView<ops::Binary> power, Builder& build) {
  const auto [x, exponent] = with_scalar(power.output(), kPow);
  if (!x || !is_float(x->element())) return no_match();
  if (exponent == 2) return build.binary(kMul, x, x);
  if (exponent == 3) return build.binary(kMul, build.binary(kMul, x, x), x);
  if (exponent == 4) {
    Value* square = build.binary(kMul, x, x);
    return build.binary(kMul, square, square);
  }
  if (exponent == 0.5) return half_power(x, build);
  if (exponent == -0.5) return build.unary({kReciprocal}, half_power(x, build));
  if (exponent == -1) return build.unary({kReciprocal}, x);
  return no_match();
}

Replacement reciprocal(NodeView<ops::Binary> quotient, Builder& build) {
  const auto [one, x] = operands_of(quotient.output(), kDiv);
  if (!same_type(x, quotient.output()) || !is_float(x->element()) || !is_filled_with(one, 1))
    return no_match();
  return build.unary({kReciprocal}, x);
}

// A mean divides, so a rounded reciprocal would change its last digit. A sum in f16 may overflow.
Replacement scaled_sum_to_mean(NodeView<ops::Binary> product, Builder& build) {
  const auto [total, factor] = scaled(product.output());
  const auto sum = sole_producer<ops::Reduce>(total);
  const Reduction reduction = sum ? reduction_of(total, ops::Reduce::Kind::kSum) : Reduction{};
  if (!reduction.x || total->element() == ElementType::kF16 ||
      factor != 1 / static_cast<double>(reduction.length().number())) {
    return no_match();
  }
  ops::Reduce mean = sum.op();
  mean.kind = ops::Reduce::Kind::kMean;
  return build.add(mean, sum.node().inputs);
}

// max(x, c) and min(x, c) are clips, and PRelu with one slope is LeakyRelu.
Replacement bound_by_scalar(NodeView<ops::Binary> binary, Builder& build) {
  const auto [x, scalar] = with_scalar(binary.output(), binary->function);
  if (!x || x->element() != ElementType::kF32 || std::isnan(scalar)) return no_match();
  const auto number = static_cast<float>(scalar);
  switch (binary->function) {
    case kMax: return build.unary({kClip, number, INFINITY}, x);
    case kMin: return build.unary({kClip, -INFINITY, number}, x);
    case kPRelu: return build.unary({kLeakyRelu, number}, x);
    default: return no_match();
  }
}

std::optional<Activation> as_clip(NodeView<ops::Unary> unary) {
  if (!unary || unary.input()->element() != ElementType::kF32) return std::nullopt;
  if (unary->function.function == kRelu) return Activation{kClip, 0, INFINITY};
  if (unary->function.function == kClip) return unary->function;
  return std::nullopt;
}

Replacement merge_clips(NodeView<ops::Unary> second, Builder& build) {
  const auto first = producer<ops::Unary>(second.input());
  const auto inner = as_clip(first);
  const auto outer = as_clip(second);
  if (!inner || !outer) return no_match();
  const bool overlap = inner->alpha <= inner->beta && inner->alpha <= outer->beta &&
                       outer->alpha <= inner->beta && outer->alpha <= outer->beta;
  if (!overlap) return no_match();
  return build.unary({kClip, std::max(inner->alpha, outer->alpha), std::min(inner->beta, outer->beta)},
                     first.input());
}

Replacement open_clip(NodeView<ops::Unary> clip, Builder& build) {
  const auto [function, low, high] = clip->function;
  if (function != kClip || high != INFINITY || !as_clip(clip)) return no_match();
  if (low == -INFINITY) return clip.input();
  return low == 0 ? build.unary({kRelu}, clip.input()) : nullptr;
}

}  // namespace

void simplify_algebra(Graph& graph) {
  rewrite_graph(graph, {rule<small_power>, rule<reciprocal>, rule<scaled_sum_to_mean>, rule<bound_by_scalar>,
                        rule<merge_clips>, rule<open_clip>});
}

}  // namespace onnxplan::compiler
