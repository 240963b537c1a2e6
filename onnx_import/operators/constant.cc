#include "onnx_import/families.h"

namespace onnxplan::importer {
namespace {

Lowered lower_constant(OnnxNode& node) {
  if (Value* dense = node.tensor("value")) return {dense};
  if (Value* sparse = node.tensor("sparse_value")) return {sparse};
  if (const auto number = node.real("value_float")) return {node.build.scalar(ElementType::kF32, *number)};
  if (const auto numbers = node.reals("value_floats")) return {node.build.reals(*numbers)};
  if (const auto number = node.integer("value_int")) return {node.build.integer(*number)};
  if (const auto numbers = node.integers("value_ints")) return {node.build.integers(*numbers)};
  if (node.word("value_string") || node.words("value_strings")) {
    unsupported("the element type string is not supported");
  }
  invalid("it has no value");
}

constexpr OnnxOperator kConstantOperators[] = {
    {"Constant", 1, lower_constant},
};

}  // namespace

std::span<const OnnxOperator> constant_operators() { return kConstantOperators; }

}  // namespace onnxplan::importer
