#include "runtime/ops/fields.h"

#include <algorithm>

#include "runtime/base/error.h"

namespace onnxplan {
namespace {

constexpr std::string_view kUnaryNames[] = {
    "Identity", "Relu",   "Clip",       "LeakyRelu",  "HardSigmoid", "HardSwish",
    "Sigmoid",  "Swish",  "Tanh",       "Gelu",       "GeluTanh",    "Elu",
    "Selu",     "Celu",   "Mish",       "Softplus",   "Softsign",    "ThresholdedRelu",
    "Shrink",   "Affine", "Abs",        "Neg",        "Sign",        "Floor",
    "Ceil",     "Round",  "Reciprocal", "Sqrt",       "Exp",         "Expm1",
    "Log",      "Log1p",  "Erf",        "Sin",        "Cos",         "Tan",
    "Asin",     "Acos",   "Atan",       "Sinh",       "Cosh",        "Asinh",
    "Acosh",    "Atanh",  "Not",        "BitwiseNot", "IsNaN",       "IsInf"};
static_assert(std::size(kUnaryNames) == static_cast<size_t>(kernels::UnaryFunction::kIsInf) + 1);

}  // namespace

void Fields::flag(std::string_view name, bool& value) {
  int64_t number = value ? 1 : 0;
  integer(name, number);
  value = number != 0;
}

void Fields::element(std::string_view name, ElementType& value) {
  auto number = static_cast<int64_t>(value);
  integer(name, number);
  if (!is_element_type(number))
    unsupported("'{}' names the element type {}, which is not supported", name, number);
  value = static_cast<ElementType>(number);
}

void Fields::activation(std::string_view name, kernels::Activation& value) {
  choice(name, value.function, kUnaryNames);
  real(std::string(name) + "_alpha", value.alpha);
  real(std::string(name) + "_beta", value.beta);
}

size_t Fields::index_of(std::string_view name, std::string_view word,
                        std::span<const std::string_view> words) {
  const auto found = std::find(words.begin(), words.end(), word);
  if (found == words.end()) unsupported("'{}' is '{}', expected one of: {}", name, word, joined(words));
  return static_cast<size_t>(found - words.begin());
}

std::string_view name_of(kernels::UnaryFunction function) {
  return kUnaryNames[static_cast<size_t>(function)];
}

}  // namespace onnxplan
