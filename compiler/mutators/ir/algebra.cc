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

Replacement small_power(NodeView<ops::Binary> power, Builder& build) {
  const auto [x, exponent] = with_scalar(power.output(), kPow);
  if (!x || !is_float(x->element())) return no_match();
  if (exponent == 2) return build.binary(kMul, x, x);
  if (exponent == 3) return build.binary(kMul, build.binary(kMul, x, x), x);
  if (exponent == 4) {
    Value* square = build.binary(kMul, x, x);
    return build.binary(kMul, square, square);
  }
  if (exponent == 0.5) return build.unary({kSqrt}, x);
  if (exponent == -0.5) return build.unary({kReciprocal}, build.unary({kSqrt}, x));
  if (exponent == -1) return build.unary({kReciprocal}, x);
  return no_match();
}

Replacement reciprocal(NodeView<ops::Binary> quotient, Builder& build) {
  const auto [one, x] = operands_of(quotient.output(), kDiv);
  if (!same_type(x, quotient.output()) || !is_float(x->element()) || !is_filled_with(one, 1))
    return no_match();
  return build.unary({kReciprocal}, x);
}

Replacement scaled_sum_to_mean(NodeView<ops::Binary> product, Builder& build) {
  const auto [total, factor] = scaled(product.output());
  const auto sum = sole_producer<ops::Reduce>(total);
  const Reduction reduction = sum ? reduction_of(total, ops::Reduce::Kind::kSum) : Reduction{};
  if (!reduction.x || std::abs(factor * static_cast<double>(reduction.length().number()) - 1) > 1e-7) {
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
