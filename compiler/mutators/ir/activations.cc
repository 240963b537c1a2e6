// Recognizes activations that an exporter spelled out.

#include <algorithm>
#include <cmath>
#include <numbers>

#include "compiler/mutators/mutators.h"
#include "compiler/mutators/rewrite.h"

namespace onnxplan::compiler {
namespace {

using enum BinaryFunction;
using enum UnaryFunction;

// A product as a constant times a list of other factors, however it was bracketed.
struct Product {
  static constexpr int kDeepest = 4;

  explicit Product(Value* value) { add(value, kDeepest); }

  double constant = 1;
  std::vector<Value*> factors;

 private:
  void add(Value* value, int depth) {
    const WithScalar multiple = depth > 0 ? scaled(value) : WithScalar{};
    const OperandPair pair = depth > 0 ? operands_of(value, kMul) : OperandPair{};
    if (multiple.x) {
      constant *= multiple.scalar;
      add(multiple.x, depth - 1);
    } else if (pair.a) {
      add(pair.a, depth - 1);
      add(pair.b, depth - 1);
    } else {
      factors.push_back(value);
    }
  }
};

// c, if value is c * x^power. x may be a product itself.
std::optional<double> multiple_of(const Product& value, const Product& x, size_t power) {
  if (value.factors.size() != power * x.factors.size()) return std::nullopt;
  for (const Value* factor : x.factors) {
    const auto count = [&](const Product& product) {
      return static_cast<size_t>(std::count(product.factors.begin(), product.factors.end(), factor));
    };
    if (count(value) != power * count(x)) return std::nullopt;
  }
  return value.constant / std::pow(x.constant, static_cast<double>(power));
}

bool is_multiple(Value* value, Value* x, double expected, size_t power = 1) {
  const auto found = value ? multiple_of(Product(value), Product(x), power) : std::nullopt;
  return found && is_about(*found, expected);
}

// x, given clip(x + 3, 0, 6).
Value* hard_gate_argument(const Value* value) {
  const auto clip = producer<ops::Unary>(value);
  if (!clip || clip->function.function != kClip || clip->function.alpha != 0 || clip->function.beta != 6) {
    return nullptr;
  }
  return with_scalar(clip.input(), kAdd).if_about(3);
}

// x, given sqrt(2 / pi) * (x + 0.044715 * x^3), or the same with x taken out of the bracket.
Value* gelu_cubic_argument(Value* value) {
  constexpr double kCubic = 0.044715;
  const Product outer(value);
  if (!is_about(outer.constant, std::sqrt(2 / std::numbers::pi))) return nullptr;
  if (outer.factors.size() == 1) {
    for (const auto [x, cube] : operands_of(outer.factors[0], kAdd).either_way()) {
      if (is_multiple(cube, x, kCubic, 3)) return x;
    }
  } else if (outer.factors.size() == 2) {
    for (const auto [x, bracket] : OperandPair{outer.factors[0], outer.factors[1]}.either_way()) {
      if (is_multiple(with_scalar(bracket, kAdd).if_about(1), x, kCubic, 2)) return x;
    }
  }
  return nullptr;
}

// Most activations are x times a gate that depends on x: function(x) = scale * x * gate.
struct Gate {
  Value* x = nullptr;
  Activation function;
  double scale = 1;
};

Gate as_gate(Value* value) {
  if (Value* x = argument_of(value, kSigmoid)) {
    const WithScalar steep = scaled(x);
    return {steep.x ? steep.x : x, {kSwish, steep.x ? static_cast<float>(steep.scalar) : 1}};
  }
  if (Value* x = argument_of(value, kHardSigmoid)) {
    const Activation& slope = producer<ops::Unary>(value)->function;
    return is_about(slope.alpha, 1.0 / 6) && slope.beta == 0.5F ? Gate{x, {kHardSwish}} : Gate{};
  }
  if (Value* x = hard_gate_argument(value)) return {x, {kHardSwish}, 1.0 / 6};
  if (Value* x = argument_of(argument_of(value, kTanh), kSoftplus)) return {x, {kMish}};

  const Value* curve = with_scalar(value, kAdd).if_about(1);
  if (Value* x = scaled(argument_of(curve, kErf)).if_about(1 / std::numbers::sqrt2)) return {x, {kGelu}, 0.5};
  if (Value* cubic = argument_of(curve, kTanh)) return {gelu_cubic_argument(cubic), {kGeluTanh}, 0.5};
  return {};
}

// An activation's constants are floats, which would cost f64 its precision.
bool suits_float_attributes(const Value* value) {
  return is_float(value->element()) && value->element() != ElementType::kF64;
}

Replacement gated_activation(NodeView<ops::Binary> last, Builder& build) {
  if (!suits_float_attributes(last.output())) return no_match();
  const Product whole(last.output());
  for (size_t index = 0; whole.factors.size() > 1 && index < whole.factors.size(); ++index) {
    const Gate gate = as_gate(whole.factors[index]);
    if (!gate.x) continue;
    Product rest = whole;
    rest.factors.erase(rest.factors.begin() + static_cast<ptrdiff_t>(index));
    const std::optional<double> scale = multiple_of(rest, Product(gate.x), 1);
    if (!scale) continue;
    if (is_about(*scale, gate.scale)) return build.unary(gate.function, gate.x);
    // In y * sigmoid(y) with y = c * x, the c belongs to both.
    if (gate.function.function == kSwish && is_about(*scale, gate.function.alpha)) {
      return build.unary({kSwish, 1}, argument_of(whole.factors[index], kSigmoid));
    }
  }
  return no_match();
}

Replacement hard_sigmoid(NodeView<ops::Binary> last, Builder& build) {
  if (!suits_float_attributes(last.output())) return no_match();
  Value* x = hard_gate_argument(scaled(last.output()).if_about(1.0 / 6));
  return x ? build.unary({kHardSigmoid, 1.0F / 6, 0.5F}, x) : nullptr;
}

}  // namespace

void recognize_activations(Graph& graph) {
  rewrite_graph(graph, {rule<gated_activation>, rule<hard_sigmoid>});
}

}  // namespace onnxplan::compiler
