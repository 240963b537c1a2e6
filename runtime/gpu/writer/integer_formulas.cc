#include "runtime/gpu/writer/integer_formulas.h"

#include "runtime/gpu/writer/formulas.h"
#include "runtime/ops/integer/elements.h"
#include "runtime/ops/quantization/quantize.h"

namespace onnxplan::gpu {
namespace {

using enum ElementType;

std::string centred(Lane& lane, const PreparedValue& value) {
  const std::string name = lane.operand(value);
  return text("({} - {})", name, lane.kernel().integer(value.quantization().zero_point()));
}

std::string requantized(Kernel& kernel, const ops::IntegerOutput& output, std::string_view sum,
                        float factor) {
  return rounded(kernel, output, text("CAST(float, {}) * {}", sum, kernel.real(factor)));
}

std::string to_float(Lane& lane, const PreparedValue& x) {
  if (!x.quantization().is_per_channel()) {
    const std::string steps = centred(lane, x);
    return text("CAST(float, {}) * {}", steps, lane.kernel().real(x.quantization().scale()));
  }
  std::vector<float> scales;
  std::vector<int32_t> zero_points;
  for (const Affine& channel : x.quantization().entries()) {
    scales.push_back(channel.scale);
    zero_points.push_back(channel.zero_point);
  }
  const std::string names[] = {lane.operand(x), lane.along(0, zero_points), lane.along(0, scales)};
  return text("CAST(float, {} - {}) * {}", names[0], names[1], names[2]);
}

std::string binary(Lane& lane, const PreparedStep& step, const ops::IntegerBinary& op) {
  Kernel& kernel = lane.kernel();
  const auto terms = op.terms(step.input(0)->quantization().scale(), step.input(1)->quantization().scale());
  const std::string sides[] = {centred(lane, *step.input(0)), centred(lane, *step.input(1))};
  if (op.function == kernels::BinaryFunction::kMul)
    return requantized(kernel, op.output, text("{} * {}", sides[0], sides[1]), terms.multiplier);
  const std::string weights[] = {kernel.integer(terms.a), kernel.integer(terms.b)};
  return requantized(kernel, op.output, text("{} * {} + {} * {}", sides[0], weights[0], sides[1], weights[1]),
                     terms.multiplier);
}

// The scale (input 1) or the zero point (2) of a Quantize or Dequantize. Empty if it is left out.
std::string parameter(Lane& lane, const PreparedStep& step, size_t input, int64_t axis) {
  const PreparedValue* list = step.input(input);
  if (list == nullptr) return "";
  return lane.along(list->size() == 1 ? 0 : normalize_axis(axis, step.output()->rank()), *list);
}

bool is_short_integer(ElementType element) { return is_integer(element) && size_of(element) <= 2; }

}  // namespace

bool has_bytes(const PreparedValue* value) {
  return value != nullptr && is_byte(value->element) && value->size() > 0;
}

std::string rounded(Kernel& kernel, const ops::IntegerOutput& output, std::string_view steps) {
  kernel.round_each_operation();
  const std::string limits[] = {kernel.integer(output.lowest() - output.zero_point),
                                kernel.integer(output.highest() - output.zero_point)};
  return text("(round_steps({}, {}, {}, {}) + {})", steps, literal(output.negative_slope), limits[0],
              limits[1], kernel.integer(output.zero_point));
}

std::string quantized(Lane& lane, ElementType to, const std::string& x, const std::string& scale,
                      const std::string& zero_point) {
  const std::string shift = zero_point.empty() ? "" : text(" + CAST(float, {})", zero_point);
  return saturated(to, lane.assign(kF32, text("rint(divide({}, {})){}", x, scale, shift)));
}

bool is_integer_binary(const PreparedStep& step) { return step.op<ops::IntegerBinary>() != nullptr; }

bool is_integer_formula(const PreparedStep& step) {
  if (const auto* op = step.op<ops::Quantize>()) {
    return op->block_size == 0 && op->precision == kF32 && is_short_integer(op->to) &&
           has_floats(step.input(0)) && has_floats(step.input(1));
  }
  if (const auto* op = step.op<ops::Dequantize>()) {
    const ElementType element = step.input(0)->element;
    return op->block_size == 0 && (is_short_integer(element) || element == kI32) &&
           has_floats(step.output()) && has_floats(step.input(1));
  }
  return step.op<ops::FromFloat>() != nullptr || step.op<ops::ToFloat>() != nullptr ||
         step.op<ops::Requantize>() != nullptr || step.op<ops::Lookup>() != nullptr ||
         is_integer_binary(step);
}

std::string integer_formula(Lane& lane, const PreparedStep& step) {
  Kernel& kernel = lane.kernel();
  kernel.round_each_operation();
  const PreparedValue& x = *step.input(0);
  if (step.op<ops::ToFloat>() != nullptr) return to_float(lane, x);
  if (const auto* op = step.op<ops::IntegerBinary>()) return binary(lane, step, *op);
  if (const auto* op = step.op<ops::Requantize>())
    return requantized(kernel, op->output, centred(lane, x), op->output.multiplier(x.quantization().scale()));

  const std::string name = lane.operand(x);
  if (step.op<ops::Lookup>() != nullptr) return lane.look_up(*step.input(1), text("{} & 255", name));
  if (const auto* op = step.op<ops::FromFloat>())
    return rounded(kernel, op->output, text("divide({}, {})", name, kernel.real(op->output.scale)));

  const auto* quantize = step.op<ops::Quantize>();
  const int64_t axis = quantize != nullptr ? quantize->axis : step.op<ops::Dequantize>()->axis;
  const std::string scale = parameter(lane, step, 1, axis);
  const std::string zero_point = parameter(lane, step, 2, axis);
  if (quantize != nullptr) return quantized(lane, quantize->to, name, scale, zero_point);
  return text("CAST(float, {} - {}) * {}", name, zero_point.empty() ? "0" : zero_point, scale);
}

}  // namespace onnxplan::gpu
