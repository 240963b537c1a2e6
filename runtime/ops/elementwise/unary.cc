#include <algorithm>
#include <cmath>

#include "runtime/ops/elementwise/blocks.h"
#include "runtime/ops/elementwise/elementwise.h"

namespace onnxplan::ops {
namespace {

using enum UnaryFunction;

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
  return definition_of(activation.function).reference(x, activation.alpha, activation.beta);
}

void apply_to_all(const Activation& activation, std::span<double> values) {
  if (activation.is_identity()) return;
  for (double& value : values) value = apply(activation, value);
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
