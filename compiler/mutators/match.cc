#include "compiler/mutators/match.h"

#include <algorithm>
#include <cmath>

namespace onnxplan::compiler {
namespace {

bool commutes(BinaryFunction function) {
  using enum BinaryFunction;
  return function == kAdd || function == kMul || function == kMin || function == kMax;
}

// Even one element can add axes by broadcasting.
bool is_scalar_beside(const Value* constant, const Value* x) {
  if (!scalar_of(constant)) return false;
  return constant->type.rank() <= (x->type.shape ? x->type.rank() : 0);
}

}  // namespace

const Node* sole_producer(const Value* value) {
  return value && value->uses.size() == 1 && value->uses[0].node ? value->producer : nullptr;
}

bool same_type(const Value* a, const Value* b) { return a && b && a->type.shape && a->type == b->type; }

bool contradict(const TensorType& a, const TensorType& b) {
  if (a.element != b.element) return true;
  if (!a.shape || !b.shape) return false;
  return !std::equal(a.shape->begin(), a.shape->end(), b.shape->begin(), b.shape->end(),
                     [](Dim first, Dim second) { return !differ(first, second); });
}

bool is_known_f32(const Value* value) {
  return value && value->is_known() && value->element() == ElementType::kF32;
}

std::optional<double> scalar_of(const Value* value) {
  if (!value || !value->is_known() || value->tensor().size() != 1) return std::nullopt;
  return value->tensor().get<double>(0);
}

bool is_filled_with(const Value* value, double number) {
  if (!value || !value->is_known()) return false;
  const Tensor tensor = value->tensor();
  const size_t count = tensor.size();
  for (size_t index = 0; index < count; ++index) {
    if (tensor.get<double>(index) != number) return false;
  }
  return count > 0;
}

bool is_about(double number, double expected) {
  const bool has_digits_to_drop = 2 * expected != std::rint(2 * expected);
  return std::abs(number - expected) <= (has_digits_to_drop ? 3e-4 : 1e-6) * std::abs(expected);
}

Value* argument_of(const Value* value, UnaryFunction function) {
  const auto unary = producer<ops::Unary>(value);
  return unary && unary->function.function == function ? unary.input() : nullptr;
}

OperandPair operands_of(const Value* value, BinaryFunction function) {
  const auto binary = producer<ops::Binary>(value);
  if (!binary || binary->function != function || !binary->activation.is_identity()) return {};
  return {binary.input(0), binary.input(1)};
}

WithScalar with_scalar(const Value* value, BinaryFunction function) {
  const auto [a, b] = operands_of(value, function);
  if (is_scalar_beside(b, a)) return {a, *scalar_of(b)};
  if (commutes(function) && is_scalar_beside(a, b)) return {b, *scalar_of(a)};
  return {};
}

WithScalar scaled(const Value* value) {
  if (!value || !is_float(value->element())) return {};
  if (const WithScalar product = with_scalar(value, BinaryFunction::kMul); product.x) return product;
  const WithScalar quotient = with_scalar(value, BinaryFunction::kDiv);
  return quotient.scalar != 0 ? WithScalar{quotient.x, 1 / quotient.scalar} : WithScalar{};
}

bool divides_inexactly(const Value* value) {
  const auto [x, divisor] = with_scalar(value, BinaryFunction::kDiv);
  int exponent = 0;
  return x && std::abs(std::frexp(divisor, &exponent)) != 0.5;
}

}  // namespace onnxplan::compiler
