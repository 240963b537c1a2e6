#include "compiler/mutators/backend/half_range.h"

#include <algorithm>
#include <cmath>

#include "runtime/ops/elementwise/elementwise.h"
#include "runtime/ops/normalization/batch_norm.h"
#include "runtime/ops/reductions/reduce.h"
#include "runtime/ops/windows/conv.h"
#include "runtime/schedule/precision.h"
#include "runtime/tensor/narrow_floats.h"

namespace onnxplan::compiler {
namespace {

using kernels::Activation;
using kernels::BinaryFunction;
using kernels::UnaryFunction;

std::span<const float> numbers_of(const Value* value) {
  return is_f32(value) && value->is_constant() ? value->tensor().view<float>() : std::span<const float>();
}

float largest_of(std::span<const float> numbers) {
  float largest = 0;
  for (const float number : numbers)
    largest = std::isfinite(number) ? std::max(largest, std::abs(number)) : largest;
  return largest;
}

bool is_unfit(float number) {
  return std::isfinite(number) && (std::abs(number) > kLargestHalf || is_faint(std::abs(number)));
}

// Whole numbers count or name something, and past 2048 f16 has only some of them.
bool loses_whole_numbers(std::span<const float> numbers) {
  return std::ranges::all_of(numbers, [](float number) { return number == std::trunc(number); }) &&
         std::ranges::any_of(numbers,
                             [](float number) { return static_cast<float>(Float16(number)) != number; });
}

// Elsewhere a faint entry among larger ones is as good as zero.
bool needs_every_entry(const Node& node) {
  const auto* binary = node.op.as<ops::Binary>();
  return node.op.as<ops::BatchNorm>() || (binary && binary->function == BinaryFunction::kDiv);
}

bool has_unfit_parameters(const Activation& function) {
  // A bound that no f16 can reach does nothing. Exporters write the largest float where there is none.
  const bool is_clip = function.function == UnaryFunction::kClip;
  return (is_unfit(function.alpha) && !(is_clip && function.alpha < -kLargestHalf)) ||
         (is_unfit(function.beta) && !(is_clip && function.beta > kLargestHalf));
}

const Value* constant_weights(const Node& layer) {
  const Value* weights = layer.op.signature().has_weights ? layer.input(ops::kWeights) : nullptr;
  return numbers_of(weights).empty() || weights->type.rank() < 2 ? nullptr : weights;
}

// Of [outputs, inputs, taps...], along one of the first two axes.
bool has_faint_channel(const Value* weights, size_t axis) {
  if (!weights) return false;
  const Extents extents = weights->type.extents();
  const std::span<const float> numbers = numbers_of(weights);
  const auto run = static_cast<size_t>(element_count(extents.slice(axis + 1, extents.size())));
  std::vector<float> largest(static_cast<size_t>(extents[axis]));
  for (size_t first = 0, channel = 0; first < numbers.size();
       first += run, channel = (channel + 1) % largest.size())
    largest[channel] = std::max(largest[channel], largest_of(numbers.subspan(first, run)));
  return std::ranges::any_of(largest, is_faint);
}

}  // namespace

bool is_f32(const Value* value) { return value && value->element() == ElementType::kF32; }
float largest_in(const Value* value) { return largest_of(numbers_of(value)); }
bool is_faint(float magnitude) { return magnitude > 0 && magnitude < kSmallestNormalHalf; }

Activation function_of(const Node& node) {
  const auto* unary = node.op.as<ops::Unary>();
  return unary ? unary->function : node.op.activation();
}

bool stretches_range(const Node& node) {
  if (definition_of(function_of(node).function).spread == kernels::Spread::kStretched) return true;
  if (const auto* binary = node.op.as<ops::Binary>()) {
    return binary->function == BinaryFunction::kPow ||
           (binary->function == BinaryFunction::kMul && node.input(0) == node.input(1));
  }
  using Kind = ops::Reduce::Kind;
  const auto* reduce = node.op.as<ops::Reduce>();
  return reduce && reduce->kind != Kind::kMean && reduce->kind != Kind::kMax && reduce->kind != Kind::kMin;
}

bool holds_unfit_numbers(const Node& node) {
  const bool has_weights = node.op.signature().has_weights;
  for (size_t operand = 0; operand < node.inputs.size(); ++operand) {
    if (!narrows_operand(node.op, operand)) continue;
    const std::span<const float> numbers = numbers_of(node.inputs[operand]);
    const float largest = largest_of(numbers);
    // A faint bias counts only where the whole sum is faint, and the run notices that.
    const bool is_bias = has_weights && operand == ops::kBias;
    if (largest > kLargestHalf || (is_faint(largest) && !is_bias) || loses_whole_numbers(numbers))
      return true;
    if (needs_every_entry(node) && std::ranges::any_of(numbers, is_unfit)) return true;
  }
  return has_unfit_parameters(function_of(node));
}

bool has_faint_outputs(const Node& layer) { return has_faint_channel(constant_weights(layer), 0); }
bool has_faint_inputs(const Node& layer) { return has_faint_channel(constant_weights(layer), 1); }

}  // namespace onnxplan::compiler
