#include "runtime/gpu/writer/formulas.h"

#include <algorithm>
#include <cmath>

#include "runtime/ops/elementwise/elementwise.h"
#include "runtime/ops/normalization/batch_norm.h"

namespace onnxplan::gpu {
namespace {

using kernels::BinaryFunction;
using kernels::UnaryFunction;

std::string fill(std::string_view formula, std::string_view a, std::string_view b, std::string_view c) {
  return text_from(formula, fmt::make_format_args(a, b, c));
}

// {0} is x, {1} the unsigned type in which arithmetic wraps, and {2} x's own.
std::string_view of_integer(UnaryFunction function, bool is_signed) {
  using enum UnaryFunction;
  switch (function) {
    case kIdentity: return "{0}";
    case kRelu: return "max({0}, CAST({2}, 0))";
    case kAbs: return is_signed ? "abs({0})" : "{0}";
    case kNeg: return "CAST({1}, 0) - CAST({1}, {0})";
    case kNot: return "{0} == 0";
    case kBitwiseNot: return "~{0}";
    default: return "";
  }
}

std::string_view comparison(BinaryFunction function) {
  using enum BinaryFunction;
  switch (function) {
    case kEqual: return "{0} == {1}";
    case kLess: return "{0} < {1}";
    case kLessOrEqual: return "{0} <= {1}";
    case kGreater: return "{0} > {1}";
    case kGreaterOrEqual: return "{0} >= {1}";
    default: return "";
  }
}

std::string_view of_floats(BinaryFunction function) {
  using enum BinaryFunction;
  switch (function) {
    case kAdd: return "{0} + {1}";
    case kSub: return "{0} - {1}";
    case kMul: return "{0} * {1}";
    case kDiv: return "divide({0}, {1})";
    case kPow: return "{1} == 2.0f ? {0} * {0} : pow({0}, {1})";
    case kMin: return "smaller({0}, {1})";
    case kMax: return "larger({0}, {1})";
    case kPRelu: return "{0} < 0.0f ? {0} * {1} : {0}";
    case kFmod: return "fmod({0}, {1})";
    case kAtan2: return "angle({0}, {1})";
    default: return comparison(function);
  }
}

// {2} is the unsigned type in which arithmetic wraps.
std::string_view of_integers(BinaryFunction function) {
  using enum BinaryFunction;
  switch (function) {
    case kAdd: return "CAST({2}, {0}) + CAST({2}, {1})";
    case kSub: return "CAST({2}, {0}) - CAST({2}, {1})";
    case kMul: return "CAST({2}, {0}) * CAST({2}, {1})";
    case kMin: return "min({0}, {1})";
    case kMax: return "max({0}, {1})";
    case kAnd:
    case kBitwiseAnd: return "{0} & {1}";
    case kOr:
    case kBitwiseOr: return "{0} | {1}";
    case kXor:
    case kBitwiseXor: return "{0} ^ {1}";
    default: return comparison(function);
  }
}

// Integers of fewer than 32 bits are computed as int, and then cut.
std::string wrapped(ElementType element, const std::string& formula) {
  if (!is_integer(element) || size_of(element) >= 4) return formula;
  const size_t spare = 32 - 8 * size_of(element);
  return is_unsigned(element) ? text("CAST(int, {}) & {}", formula, UINT32_MAX >> spare)
                              : text("(CAST(int, {0}) << {1}) >> {1}", formula, spare);
}

std::string cast_formula(ElementType from, ElementType to, const std::string& x) {
  if (to == ElementType::kBool) return text("{} != CAST({}, 0)", x, type_name(from));
  if (to == ElementType::kF16) return text("to_half(CAST(float, {}))", x);
  return is_float(from) && is_integer(to) ? saturated(to, x) : x;
}

bool is_computable(const PreparedValue* value) {
  return value != nullptr && (has_floats(value) || !is_float(value->element));
}

// Empty if there is none. Leaves out a Binary's activation.
std::string plain_formula(const PreparedStep& step, std::span<const std::string> operands) {
  if (step.inputs.empty() || !is_computable(step.output()) ||
      !std::all_of(step.inputs.begin(), step.inputs.end(), is_computable)) {
    return "";
  }
  const ElementType element = step.input(0)->element;
  const std::string_view wrapping = size_of(element) == 8 ? "ulong" : "uint";
  if (const auto* unary = step.op<ops::Unary>()) {
    return is_float(element) ? activation_formula(unary->function, operands[0])
                             : fill(of_integer(unary->function.function, !is_unsigned(element)), operands[0],
                                    wrapping, type_name(element));
  }
  if (const auto* binary = step.op<ops::Binary>();
      binary != nullptr && type_name(step.input(1)->element) == type_name(element)) {
    return fill(is_float(element) ? of_floats(binary->function) : of_integers(binary->function), operands[0],
                operands[1], wrapping);
  }
  if (step.op<ops::Where>() != nullptr)
    return text("{} != 0 ? {} : {}", operands[0], operands[1], operands[2]);
  // A narrowed value is rounded only where it is stored, which is also where an overflow is seen.
  if (const auto* cast = step.op<ops::Cast>())
    return step.output()->source->is_narrowed ? operands[0] : cast_formula(element, cast->to, operands[0]);
  return "";
}

// Whether the last bit of an input can move the result by a whole step.
bool jumps(const PreparedStep& step) {
  const Effect effect = step.step->op.effect(0);
  return is_float(step.input(0)->element) && (effect == Effect::kJumps || effect == Effect::kDecides);
}

std::string batch_norm_formula(Lane& lane, const PreparedStep& step) {
  const ops::BatchNorm& op = *step.op<ops::BatchNorm>();
  std::vector<std::string> names{lane.operand(*step.input(0))};
  for (size_t input = 1; input <= 4; ++input)
    names.push_back(lane.along(ops::channel_axis(op.layout, step.output()->rank()), *step.input(input)));
  return text("({} - {}) * ({} / sqrt({} + {})) + {}", names[0], names[3], names[1], names[4],
              literal(op.epsilon), names[2]);
}

}  // namespace

bool has_floats(const PreparedValue* value) {
  return value != nullptr && (value->element == ElementType::kF32 || value->element == ElementType::kF16) &&
         value->size() > 0;
}

std::string activation_formula(const kernels::Activation& activation, const std::string& x) {
  return fill(definition_of(activation.function).formula, x, literal(activation.alpha),
              literal(activation.beta));
}

std::string saturated(ElementType to, const std::string& x) {
  const auto bits = static_cast<int>(8 * size_of(to)) - (is_unsigned(to) ? 0 : 1);
  const float limit = std::ldexp(1.0F, bits);
  const std::string suffix = text("{}{}", bits % 32 == 0 ? "U" : "", bits > 32 ? "L" : "");
  return text("isnan({0}) ? 0{1} : {0} >= {2} ? {3}{1} : CAST({4}, fmax({0}, {5}))", x, suffix,
              literal(limit), UINT64_MAX >> (64 - bits), type_name(to),
              literal(is_unsigned(to) ? 0 : -limit));
}

bool is_plain_formula(const PreparedStep& step) {
  const std::string names[] = {"a", "b", "c"};
  return !plain_formula(step, names).empty();
}

bool is_batch_norm(const PreparedStep& step) {
  return step.op<ops::BatchNorm>() != nullptr &&
         std::all_of(step.inputs.begin(), step.inputs.end(), has_floats);
}

std::string step_formula(Lane& lane, const PreparedStep& step) {
  if (is_batch_norm(step)) return batch_norm_formula(lane, step);
  if (jumps(step)) lane.kernel().round_each_operation();
  std::vector<std::string> operands;
  operands.reserve(step.inputs.size());
  for (const PreparedValue* input : step.inputs) operands.push_back(lane.operand(*input));
  const ElementType element = step.output()->element;
  std::string formula = wrapped(element, plain_formula(step, operands));
  const auto* binary = step.op<ops::Binary>();
  if (binary == nullptr || binary->activation.is_identity()) return formula;
  return activation_formula(binary->activation, lane.assign(element, formula));
}

}  // namespace onnxplan::gpu
