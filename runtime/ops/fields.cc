#include "runtime/ops/fields.h"

#include <algorithm>

#include "runtime/base/error.h"

namespace onnxplan {
namespace {

constexpr auto kUnaryNames = [] {
  std::array<std::string_view, std::size(kernels::unary_definitions::kAll)> names;
  std::ranges::transform(kernels::unary_definitions::kAll, names.begin(), &kernels::UnaryDefinition::name);
  return names;
}();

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
