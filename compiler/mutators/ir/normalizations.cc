// Recognizes LayerNorm, RMSNorm and softmax where an exporter spelled them out.

#include "compiler/mutators/ir/reduction.h"
#include "compiler/mutators/mutators.h"
#include "compiler/mutators/rearrange.h"
#include "compiler/mutators/rewrite.h"
#include "runtime/ops/normalization/layer_norm.h"
#include "runtime/ops/normalization/softmax.h"

namespace onnxplan::compiler {
namespace {

using enum BinaryFunction;
using enum UnaryFunction;
using Kind = ops::Reduce::Kind;

Value* squared(const Value* value) {
  const auto [a, b] = operands_of(value, kMul);
  return a == b ? a : nullptr;
}

// The reduction in x - reduction(x).
Reduction subtracted(const Value* value, Kind kind) {
  const auto [x, statistic] = operands_of(value, kSub);
  const Reduction reduction = broadcast_reduction_of(statistic, kind);
  return reduction.x == x ? reduction : Reduction{};
}

// The divisor of a normalization: sqrt(variance + epsilon), or the same of the mean square.
struct Deviation {
  Reduction over;
  bool centred = false;
  double epsilon = 0;
};

Deviation spread_of(const Value* variance) {
  if (const Reduction mean_square = reduction_of(variance, Kind::kMean); squared(mean_square.x)) {
    Value* x = squared(mean_square.x);
    const Reduction mean = subtracted(x, Kind::kMean);
    return mean.axes == mean_square.axes ? Deviation{mean, true} : Deviation{{x, mean_square.axes}, false};
  }
  // JAX writes max(mean(x^2) - mean(x)^2, 0).
  const Value* clamped = argument_of(variance, kRelu);
  const auto [first, second] = operands_of(clamped ? clamped : variance, kSub);
  const Reduction mean_square = reduction_of(first, Kind::kMean);
  const Reduction mean = reduction_of(squared(second), Kind::kMean);
  const bool fits = mean == Reduction{squared(mean_square.x), mean_square.axes} && same_type(first, second);
  return fits ? Deviation{mean, true} : Deviation{};
}

Deviation deviation_of(const Value* root) {
  const auto [variance, epsilon] = with_scalar(argument_of(root, kSqrt), kAdd);
  const Value* source = reshape_source(variance);
  Deviation deviation = spread_of(source ? source : variance);
  deviation.epsilon = epsilon;
  const bool fits = deviation.over.trailing_from() && deviation.over.kept_shape() == variance->type.dims();
  return fits && is_float(variance->element()) ? deviation : Deviation{};
}

// 1 / deviation, perhaps already multiplied by the scale.
struct Multiplier {
  explicit Multiplier(const Value* value) : deviation(deviation_of(argument_of(value, kReciprocal))) {
    for (const auto [inverse, factor] : operands_of(value, kMul).either_way()) {
      if (deviation.over.x || !factor || !factor->is_known()) continue;
      deviation = deviation_of(argument_of(inverse, kReciprocal));
      scale = factor;
    }
  }

  Deviation deviation;
  Value* scale = nullptr;
};

Value* add_norm(Builder& build, const Deviation& deviation, Value* scale) {
  const ops::LayerNorm norm{.axis = *deviation.over.trailing_from() - std::ssize(deviation.over.axes),
                            .epsilon = static_cast<float>(deviation.epsilon),
                            .rms = !deviation.centred};
  Value* normalized = build.add(norm, {deviation.over.x});
  return scale ? build.binary(kMul, normalized, scale) : normalized;
}

bool belongs_to(const Value* numerator, const Deviation& deviation) {
  if (!deviation.over.x) return false;
  return deviation.centred ? subtracted(numerator, Kind::kMean) == deviation.over
                           : numerator == deviation.over.x;
}

Replacement normalization(NodeView<ops::Binary> last, Builder& build) {
  const auto [dividend, divisor] = operands_of(last.output(), kDiv);
  if (const Deviation deviation = deviation_of(divisor); belongs_to(dividend, deviation)) {
    return add_norm(build, deviation, nullptr);
  }
  for (const auto [numerator, factor] : operands_of(last.output(), kMul).either_way()) {
    const Multiplier multiplier(factor);
    if (belongs_to(numerator, multiplier.deviation))
      return add_norm(build, multiplier.deviation, multiplier.scale);
  }
  return no_match();
}

// TensorFlow writes x * m + (bias - mean * m), where m is scale / deviation.
Replacement distributed_normalization(NodeView<ops::Binary> sum, Builder& build) {
  for (const auto [product, offset] : operands_of(sum.output(), kAdd).either_way()) {
    const auto [bias, shift] = operands_of(offset, kSub);
    for (const auto [mean, factor] : operands_of(shift, kMul).either_way()) {
      const auto [deviation, scale] = Multiplier(factor);
      if (!deviation.centred || broadcast_reduction_of(mean, Kind::kMean) != deviation.over) continue;
      for (const auto [x, same_factor] : operands_of(product, kMul).either_way()) {
        if (x != deviation.over.x || same_factor != factor) continue;
        return build.binary(kAdd, add_norm(build, deviation, scale), bias);
      }
    }
  }
  return no_match();
}

// A constant with one element for each that is normalized together becomes the scale or the bias.
Replacement absorb_scale_or_bias(NodeView<ops::Binary> binary, Builder& build) {
  if (binary->function != kMul && binary->function != kAdd) return no_match();
  const size_t slot = binary->function == kMul ? 1 : 2;
  for (const auto [normalized, constant] : operands_of(binary.output(), binary->function).either_way()) {
    const auto norm = sole_producer<ops::LayerNorm>(normalized);
    if (!norm || norm.node().outputs.size() > 1 || norm.input(slot) || norm.input(2)) continue;
    if (!constant->is_known() || !same_type(normalized, binary.output())) continue;
    const Shape& shape = normalized->type.dims();
    const Shape row = shape.slice(normalize_axis(norm->axis, shape.size()), shape.size());
    const Shape& given = constant->type.dims();
    if (given.size() < row.size() || given.slice(given.size() - row.size(), given.size()) != row) continue;
    if (element_count(given) != element_count(row)) continue;

    std::vector<Value*> inputs{norm.input(), norm.input(1), nullptr};
    inputs[slot] = reshaped(build, constant, row);
    return inputs[slot] ? revise(build, norm.node(), norm.op(), inputs).output() : nullptr;
  }
  return no_match();
}

// exp(y) / sum(exp(y)), where y is x - max(x). Without the maximum, an infinite x would spoil only its own
// share, and not the whole line as in Softmax.
Replacement softmax(NodeView<ops::Binary> quotient, Builder& build) {
  const auto [powers, total] = operands_of(quotient.output(), kDiv);
  Value* x = argument_of(powers, kExp);
  const Reduction sum = x ? broadcast_reduction_of(total, Kind::kSum) : Reduction{};
  if (sum.x != powers || !sum.only_axis()) return no_match();
  const Reduction maximum = subtracted(x, Kind::kMax);
  return maximum.axes == sum.axes ? build.add(ops::Softmax{.axis = *sum.only_axis()}, {maximum.x}) : nullptr;
}

}  // namespace

void recognize_normalizations(Graph& graph) {
  rewrite_graph(graph, {rule<normalization>, rule<distributed_normalization>, rule<absorb_scale_or_bias>,
                        rule<softmax>});
}

}  // namespace onnxplan::compiler
