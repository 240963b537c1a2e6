#include "runtime/schedule/sum_range.h"

#include <algorithm>
#include <cmath>

#include "kernels/byte_panels.h"
#include "runtime/ops/integer/layers.h"
#include "runtime/ops/integer/neighbourhoods.h"

namespace onnxplan {
namespace {

struct Span {
  double low = 0;
  double high = 0;

  double magnitude() const { return std::max(std::abs(low), std::abs(high)); }
};

Span centred_span(ElementType element, int32_t zero_point) {
  return {static_cast<double>(lowest_byte(element) - zero_point),
          static_cast<double>(highest_byte(element) - zero_point)};
}

// Of x less its zero point, which another input may give during the run.
Span centred_span(const PreparedValue& x, const PreparedValue* zero_point = nullptr) {
  return zero_point != nullptr ? Span{-UINT8_MAX, UINT8_MAX}
                               : centred_span(x.element, x.quantization().zero_point());
}

// Calls visit(weight) for each weight of one output channel of a constant, in no particular order.
void for_each_weight(const PreparedValue& weights, size_t channel, const auto& visit) {
  using kernels::kPanelWidth, kernels::kQuad, kernels::kQuadBytes;
  const size_t depth = weights.size() / static_cast<size_t>(weights.extents[0]);
  const bool is_signed = weights.element == ElementType::kI8;
  const auto* bytes = static_cast<const int8_t*>(weights.source->data);
  if (weights.source->packing.is_plain()) {
    for (const int8_t byte : std::span(bytes + channel * depth, depth))
      visit(is_signed ? byte : static_cast<uint8_t>(byte));
    return;
  }
  const kernels::PanelShape shape = weights.source->packing.panel_shape(weights.extents);
  const size_t column = channel % shape.columns;
  const size_t panel = channel / shape.columns * shape.panels() + column / kPanelWidth;
  bytes += panel * kernels::byte_panel_size(depth) + kQuadBytes + column % kPanelWidth * kQuad;
  for (size_t at = 0; at < depth; ++at)
    visit(bytes[at / kQuad * kQuadBytes + at % kQuad] - (is_signed ? 0 : INT8_MIN));
}

// Of the products of one channel's own weights. A tap may also meet no input at all.
Span sum_span(const PreparedValue& weights, size_t channel, Span x) {
  const int32_t zero_point = weights.quantization().at(channel).zero_point;
  int64_t above = 0;
  int64_t below = 0;
  for_each_weight(weights, channel, [&](int32_t weight) {
    above += std::max(weight - zero_point, 0);
    below += std::min(weight - zero_point, 0);
  });
  const Span weight{static_cast<double>(below), static_cast<double>(above)};
  x = {std::min(x.low, 0.0), std::max(x.high, 0.0)};
  return {weight.high * x.low + weight.low * x.high, weight.high * x.high + weight.low * x.low};
}

// The types settle nearly every channel, so its weights are seldom read.
bool layer_fits(const PreparedStep& step) {
  const PreparedValue& weights = *step.input(ops::kWeights);
  const PreparedValue* bias = step.input(ops::kBias);
  const bool has_bias = bias != nullptr && bias->element == ElementType::kI32;
  if (has_bias && bias->known == nullptr) return false;
  const Span x = centred_span(*step.input(ops::kActivations), step.input(ops::kRunTimeZeroPoint));
  const auto channels = static_cast<size_t>(weights.extents[0]);
  const size_t depth = weights.size() / channels;
  for (size_t channel = 0; channel < channels; ++channel) {
    const double start = has_bias ? static_cast<const int32_t*>(bias->known)[channel] : 0;
    const Span weight = centred_span(weights.element, weights.quantization().at(channel).zero_point);
    if (std::abs(start) + static_cast<double>(depth) * x.magnitude() * weight.magnitude() <= INT32_MAX)
      continue;
    if (!weights.is_constant()) return false;
    const Span sum = sum_span(weights, channel, x);
    if (start + sum.low < INT32_MIN || start + sum.high > INT32_MAX) return false;
  }
  return true;
}

double largest_product(const PreparedStep& step, const ops::IntegerMatMul& op) {
  using enum ops::IntegerMatMul::Input;
  const PreparedValue& lhs = *step.input(kLhs);
  const PreparedValue& rhs = *step.input(kRhs);
  return static_cast<double>(op.form.geometry(lhs.extents, rhs.extents).depth) *
         centred_span(lhs, step.input(kLhsZeroPoint)).magnitude() *
         centred_span(rhs, step.input(kRhsZeroPoint)).magnitude();
}

}  // namespace

bool sums_fit_32_bits(const PreparedStep& step) {
  const PreparedValue* x = step.input(0);
  if (x == nullptr || !is_byte(x->element) || step.output()->element == ElementType::kI32) return true;
  if (step.step->op.signature().has_weights) return layer_fits(step);
  if (const auto* product = step.op<ops::IntegerMatMul>())
    return largest_product(step, *product) <= INT32_MAX;
  double terms = 0;
  if (step.op<ops::IntegerMean>() != nullptr)
    terms = static_cast<double>(x->size()) / static_cast<double>(step.output()->size());
  if (const auto* pool = step.op<ops::IntegerAveragePool>()) {
    terms = 1;
    for (const int64_t taps : pool->form.kernel) terms *= static_cast<double>(taps);
  }
  return terms == 0 || terms * centred_span(*x).magnitude() <= INT32_MAX;
}

}  // namespace onnxplan
