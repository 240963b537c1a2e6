#include "runtime/gpu/writer/integer_layer.h"

#include <cstring>

#include "kernels/byte_panels.h"
#include "runtime/cpu/machine/derived_weights.h"
#include "runtime/gpu/writer/integer_formulas.h"
#include "runtime/ops/integer/layers.h"

namespace onnxplan::gpu {
namespace {

using enum ElementType;

// `factor` is the multiplier of a byte, or the unit of a float.
std::string scaled(Lane& lane, const ops::IntegerOutput& output, std::string_view sum,
                   std::string_view factor) {
  lane.kernel().round_each_operation();
  const std::string steps = lane.assign(kF32, text("CAST(float, {}) * {}", sum, factor));
  return is_byte(output.element) ? rounded(lane.kernel(), output, steps) : steps;
}

std::string channel_factor(Lane& lane, const PreparedStep& step, const ops::IntegerOutput& output) {
  const PreparedValue& weights = *step.input(ops::kWeights);
  const PreparedValue* run_time = step.input(ops::kRunTimeScale);
  std::vector<float> factors(static_cast<size_t>(weights.extents[0]));
  for (size_t channel = 0; channel < factors.size(); ++channel) {
    const float scale = weights.quantization().at(channel).scale;
    const float unit = step.input(0)->quantization().scale() * scale;
    factors[channel] = run_time != nullptr ? scale : is_byte(output.element) ? output.multiplier(unit) : unit;
  }
  if (!weights.quantization().is_per_channel()) factors.resize(1);
  std::string factor = lane.along(lane.column_axis(), factors);
  if (run_time == nullptr) return factor;
  std::string unit = lane.assign(kF32, text("{} * {}", lane.along(0, *run_time), factor));
  return is_byte(output.element) ? text("multiplier({}, {})", unit, lane.kernel().real(output.scale)) : unit;
}

}  // namespace

SignedZero signed_zero(Kernel& kernel, const PreparedValue& x, const PreparedValue* run_time,
                       const std::string& name) {
  const int32_t shift = signed_shift(x.element);
  if (run_time != nullptr) {
    kernel.read(name, run_time);
    const std::string point = text("(load_{}(0) - {})", name, shift);
    return {point, point};
  }
  const int32_t point = x.quantization().zero_point();
  return {kernel.integer(point - shift), kernel.integer(padding_byte(x.element, point) - shift)};
}

std::vector<int32_t> signed_zero_points(const PreparedValue& weights) {
  std::vector<int32_t> points(static_cast<size_t>(weights.extents[0]));
  for (size_t channel = 0; channel < points.size(); ++channel)
    points[channel] = weights.quantization().at(channel).zero_point - signed_shift(weights.element);
  return points;
}

std::vector<int32_t> signed_sums(const PreparedValue& weights) {
  const Packing packing = weights.source->packing.is_plain() ? Packing{1} : weights.source->packing;
  const kernels::PanelShape shape = packing.panel_shape(weights.extents);
  cpu::DerivedWeights forms;
  const auto* panels = static_cast<const std::byte*>(forms.packed(weights, packing));
  std::vector<int32_t> sums(shape.groups * shape.columns);
  for (size_t channel = 0; channel < sums.size(); ++channel) {
    const size_t column = channel % shape.columns;
    const size_t panel = channel / shape.columns * shape.panels() + column / kernels::kPanelWidth;
    const std::byte* first = panels + panel * kernels::byte_panel_size(shape.taps * shape.inputs);
    std::memcpy(&sums[channel], first + column % kernels::kPanelWidth * sizeof(int32_t), sizeof(int32_t));
  }
  return sums;
}

std::string integer_result(Lane& lane, const ops::IntegerOutput& output, std::string_view sum, float unit) {
  if (output.element == kI32) return std::string(sum);
  return scaled(lane, output, sum,
                lane.kernel().real(is_byte(output.element) ? output.multiplier(unit) : unit));
}

std::string integer_layer_result(Lane& lane, const PreparedStep& step, const ops::IntegerOutput& output,
                                 std::string sum) {
  const PreparedValue* bias = step.input(ops::kBias);
  const std::string plus_bias = bias != nullptr ? " + " + lane.along(lane.column_axis(), *bias) : "";
  const bool has_float_bias = bias != nullptr && bias->element == kF32;
  if (!has_float_bias) sum += plus_bias;
  if (output.element == kI32) return sum;
  return scaled(lane, output, sum, channel_factor(lane, step, output)) + (has_float_bias ? plus_bias : "");
}

}  // namespace onnxplan::gpu
