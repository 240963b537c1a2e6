// ONNX has no atan2, so exporters spell it atan(y / x) and then mend the quadrant. At the origin that is NaN,
// where the function that the model was trained with gives 0. A spectrum of silence is all origins, unless
// rounding noise hides them. These rewrites are the only ones that turn a NaN into a number.

#include <cmath>
#include <numbers>

#include "compiler/mutators/mutators.h"
#include "compiler/mutators/rewrite.h"
#include "runtime/ops/signal/fourier.h"

namespace onnxplan::compiler {
namespace {

using enum BinaryFunction;

// x, given function(x, 0) or mirrored(0, x).
Value* compared_with_zero(const Value* value, BinaryFunction function, BinaryFunction mirrored) {
  if (const auto [x, zero] = operands_of(value, function); scalar_of(zero) == 0) return x;
  const auto [zero, x] = operands_of(value, mirrored);
  return scalar_of(zero) == 0 ? x : nullptr;
}

// Whether `value` is angle + sign * pi, with pi as near as its type holds it.
bool is_half_turn_from(const Value* value, const Value* angle, double sign) {
  const auto is_pi = [&](double number) {
    return std::abs(number - std::numbers::pi) < (size_of(angle->element()) == 2 ? 1e-3 : 1e-5);
  };
  const WithScalar sum = with_scalar(value, kAdd);
  const WithScalar difference = with_scalar(value, kSub);
  return (sum.x == angle && is_pi(sign * sum.scalar)) ||
         (difference.x == angle && is_pi(-sign * difference.scalar));
}

OperandPair slope_of(const Value* angle) {
  return operands_of(argument_of(angle, UnaryFunction::kAtan), kDiv);
}

// where(x < 0, where(y > 0, a + pi, a - pi), a), for a = atan(y / x).
Replacement recognize_quadrants(NodeView<ops::Where> outer, Builder& build) {
  const Value* angle = outer.input(2);
  const auto [y, x] = slope_of(angle);
  const auto inner = producer<ops::Where>(outer.input(1));
  if (!y || !inner || compared_with_zero(outer.input(0), kLess, kGreater) != x) return no_match();
  const bool tests_y = compared_with_zero(inner.input(0), kGreater, kLess) == y ||
                       compared_with_zero(inner.input(0), kGreaterOrEqual, kLessOrEqual) == y;
  if (!tests_y || !is_half_turn_from(inner.input(1), angle, 1) ||
      !is_half_turn_from(inner.input(2), angle, -1))
    return no_match();
  // A zero of a higher rank would add axes.
  if (angle->type.shape && !outer.output()->type.has_rank(angle->type.rank())) return no_match();
  return build.binary(kAtan2, y, x);
}

bool is_part_of_spectrum(const Value* value) {
  for (; value && value->producer; value = value->producer->input(0)) {
    const Op& op = value->producer->op;
    if (op.as<ops::Stft>() || op.as<ops::Dft>()) return true;
    if (!op.traits().rearranges()) break;
  }
  return false;
}

// atan(imaginary / real) with no quadrants: the point is mirrored into the right half of the plane.
Replacement recognize_bare_phase(NodeView<ops::Unary> atan, Builder& build) {
  const auto [y, x] = slope_of(atan.output());
  if (!is_part_of_spectrum(y) || !is_part_of_spectrum(x)) return no_match();
  Value* is_left = build.binary(kLess, x, build.scalar(x->element(), 0));
  Value* rise = build.add(ops::Where{}, {is_left, build.unary({UnaryFunction::kNeg}, y), y});
  return build.binary(kAtan2, rise, build.unary({UnaryFunction::kAbs}, x));
}

}  // namespace

void recognize_atan2(Graph& graph) {
  rewrite_graph(graph, {rule<recognize_quadrants>});
  rewrite_graph(graph, {rule<recognize_bare_phase>});
}

}  // namespace onnxplan::compiler
