#include <algorithm>
#include <cmath>
#include <numbers>

#include "runtime/ops/elementwise/blocks.h"
#include "runtime/ops/elementwise/elementwise.h"

namespace onnxplan::ops {
namespace {

using enum UnaryFunction;

// Keeps NaN, and gives `high` if the bounds cross.
double clip(double x, double low, double high) { return std::min(std::max(x, low), high); }
double sigmoid(double x) { return 1 / (1 + std::exp(-x)); }
double softplus(double x) { return std::max(x, 0.0) + std::log1p(std::exp(-std::abs(x))); }
double sign(double x) { return x > 0 ? 1 : x < 0 ? -1 : x; }
double elu(double x, double alpha) { return x < 0 ? alpha * std::expm1(x) : x; }
double gelu(double x) { return x / 2 * std::erfc(-x / std::numbers::sqrt2); }

double gelu_tanh(double x) {
  constexpr double kRootOfTwoOverPi = std::numbers::sqrt2 * std::numbers::inv_sqrtpi;
  return x * sigmoid(2 * kRootOfTwoOverPi * (x + 0.044715 * x * x * x));
}

[[gnu::always_inline]] inline double evaluate(UnaryFunction function, double alpha, double beta, double x) {
  switch (function) {
    case kIdentity:
    case kBitwiseNot: return x;
    case kRelu: return std::max(x, 0.0);
    case kClip: return clip(x, alpha, beta);
    case kLeakyRelu: return x < 0 ? alpha * x : x;
    case kHardSigmoid: return clip(alpha * x + beta, 0, 1);
    case kHardSwish: return x * clip(x / 6 + 0.5, 0, 1);
    case kSigmoid: return sigmoid(x);
    case kSwish: return x * sigmoid(alpha * x);
    case kTanh: return std::tanh(x);
    case kGelu: return gelu(x);
    case kGeluTanh: return gelu_tanh(x);
    case kElu: return elu(x, alpha);
    case kSelu: return beta * elu(x, alpha);
    case kCelu: return x < 0 ? alpha * std::expm1(x / alpha) : x;
    case kMish: return x * std::tanh(softplus(x));
    case kSoftplus: return softplus(x);
    case kSoftsign: return x / (1 + std::abs(x));
    case kThresholdedRelu: return x > alpha ? x : 0;
    case kShrink: return x < -alpha ? x + beta : x > alpha ? x - beta : 0;
    case kAffine: return alpha * x + beta;
    case kAbs: return std::abs(x);
    case kNeg: return -x;
    case kSign: return sign(x);
    case kFloor: return std::floor(x);
    case kCeil: return std::ceil(x);
    case kRound: return std::nearbyint(x);
    case kReciprocal: return 1 / x;
    case kSqrt: return std::sqrt(x);
    case kExp: return std::exp(x);
    case kExpm1: return std::expm1(x);
    case kLog: return std::log(x);
    case kLog1p: return std::log1p(x);
    case kErf: return std::erf(x);
    case kSin: return std::sin(x);
    case kCos: return std::cos(x);
    case kTan: return std::tan(x);
    case kAsin: return std::asin(x);
    case kAcos: return std::acos(x);
    case kAtan: return std::atan(x);
    case kSinh: return std::sinh(x);
    case kCosh: return std::cosh(x);
    case kAsinh: return std::asinh(x);
    case kAcosh: return std::acosh(x);
    case kAtanh: return std::atanh(x);
    case kNot: return x == 0;
    case kIsNan: return std::isnan(x);
    case kIsInf: return std::isinf(x) && (x < 0 ? alpha : beta) != 0;
  }
  return x;
}

// A double cannot hold every 64-bit integer, so these have an integer form.
bool has_integer_form(UnaryFunction function) {
  return function == kIdentity || function == kRelu || function == kAbs || function == kNeg ||
         function == kSign || function == kBitwiseNot;
}

uint64_t evaluate_integer(UnaryFunction function, uint64_t bits, bool is_signed) {
  const bool negative = is_signed && static_cast<int64_t>(bits) < 0;
  switch (function) {
    case kRelu: return negative ? 0 : bits;
    case kAbs: return negative ? 0 - bits : bits;
    case kNeg: return 0 - bits;
    case kSign: return negative ? UINT64_MAX : bits != 0;
    case kBitwiseNot: return ~bits;
    default: return bits;
  }
}

bool is_defined_on(UnaryFunction function, ElementType element) {
  if (function == kIdentity) return true;
  if (function == kNot) return element == ElementType::kBool;
  if (function == kBitwiseNot) return is_integer(element);
  const bool takes_integers =
      has_integer_form(function) || function == kClip || function == kShrink || function == kErf;
  return is_float(element) || (takes_integers && is_integer(element));
}

template <class T>
void transform(const Tensor& x, const MutableTensor& y, auto&& change) {
  T block[kBlock];
  const size_t size = x.size();
  for (size_t first = 0; first < size; first += kBlock) {
    const std::span<T> values(block, std::min(kBlock, size - first));
    x.read(first, values);
    change(values);
    y.write(first, values);
  }
}

}  // namespace

double apply(const Activation& activation, double x) {
  apply_to_all(activation, {&x, 1});
  return x;
}

void apply_to_all(const Activation& activation, std::span<double> values) {
  if (activation.is_identity()) return;
  const auto [function, alpha, beta] = activation;
  for (double& value : values) value = evaluate(function, alpha, beta, value);
}

void Unary::attributes(Fields& field) { field.activation("function", function); }

std::string_view Unary::label() const { return name_of(function.function); }

void Unary::infer(Operands in, Results out) const {
  require(is_defined_on(function.function, in[0].element()), "{} is not defined on {}", label(),
          in[0].element());
  out[0] = in[0].type();
  if (function.function == kIsNan || function.function == kIsInf) out[0].element = ElementType::kBool;
}

void Unary::run(Inputs in, Outputs out, Scratch& /*scratch*/) const {
  const Tensor& x = in[0];
  if (is_integer(x.element) && has_integer_form(function.function)) {
    const bool is_signed = !is_unsigned(x.element);
    transform<uint64_t>(x, out[0], [&](std::span<uint64_t> values) {
      for (uint64_t& value : values) value = evaluate_integer(function.function, value, is_signed);
    });
  } else {
    transform<double>(x, out[0], [&](std::span<double> values) { apply_to_all(function, values); });
  }
}

void require_activation(const Activation& activation, ElementType element) {
  if (activation.is_identity()) return;
  const UnaryFunction function = activation.function;
  require(is_float(element) && is_defined_on(function, element) && function != kIsNan && function != kIsInf,
          "{} cannot be the activation of a result of type {}", name_of(function), element);
}

void Cast::attributes(Fields& field) { field.element("to", to); }

void Cast::infer(Operands in, Results out) const { out[0] = {to, in[0].type().shape}; }

void Cast::run(Inputs in, Outputs out, Scratch& /*scratch*/) const {
  convert(in[0].element, in[0].data, to, out[0].mutable_address(), in[0].size());
}

}  // namespace onnxplan::ops
