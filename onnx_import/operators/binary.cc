#include "onnx_import/families.h"
#include "runtime/ops/elementwise/elementwise.h"

namespace onnxplan::importer {
namespace {

using kernels::BinaryFunction;
using enum BinaryFunction;

Lowered combine(OnnxNode& node, BinaryFunction function) {
  return {node.build.add(ops::Binary{function}, node.inputs())};
}

template <BinaryFunction Function>
Lowered pairwise(OnnxNode& node) {
  return combine(node, Function);
}

template <BinaryFunction Function>
Lowered variadic(OnnxNode& node) {
  Value* result = node.input(0);
  for (size_t index = 1; index < node.inputs().size(); ++index) {
    result = node.build.binary(Function, result, node.input(index));
  }
  return {result};
}

Lowered mean(OnnxNode& node) {
  Value* sum = variadic<kAdd>(node)[0];
  const auto count = static_cast<double>(node.inputs().size());
  return {node.build.binary(kDiv, sum, node.build.scalar(sum->element(), count))};
}

Lowered mod(OnnxNode& node) { return combine(node, node.flag("fmod", false) ? kFmod : kMod); }

Lowered bit_shift(OnnxNode& node) {
  const std::string direction = node.required("direction", &OnnxNode::word);
  require(direction == "LEFT" || direction == "RIGHT", "direction is '{}', expected LEFT or RIGHT",
          direction);
  return combine(node, direction == "LEFT" ? kShiftLeft : kShiftRight);
}

constexpr OnnxOperator kBinaryOperators[] = {
    {"Add", 1, pairwise<kAdd>},
    {"And", 1, pairwise<kAnd>},
    {"BitShift", 11, bit_shift},
    {"BitwiseAnd", 18, pairwise<kBitwiseAnd>},
    {"BitwiseOr", 18, pairwise<kBitwiseOr>},
    {"BitwiseXor", 18, pairwise<kBitwiseXor>},
    {"Div", 1, pairwise<kDiv>, "An integer divided by zero gives 0."},
    {"Equal", 1, pairwise<kEqual>},
    {"Greater", 1, pairwise<kGreater>},
    {"GreaterOrEqual", 12, pairwise<kGreaterOrEqual>},
    {"Less", 1, pairwise<kLess>},
    {"LessOrEqual", 12, pairwise<kLessOrEqual>},
    {"Max", 1, variadic<kMax>},
    {"Mean", 1, mean},
    {"Min", 1, variadic<kMin>},
    {"Mod", 10, mod, "An integer modulo zero gives 0."},
    {"Mul", 1, pairwise<kMul>},
    {"Or", 1, pairwise<kOr>},
    {"PRelu", 1, pairwise<kPRelu>},
    {"Pow", 1, pairwise<kPow>},
    {"Sub", 1, pairwise<kSub>},
    {"Sum", 1, variadic<kAdd>},
    {"Where", 9, lower_directly<ops::Where>},
    {"Xor", 1, pairwise<kXor>},
};

}  // namespace

std::span<const OnnxOperator> binary_operators() { return kBinaryOperators; }

}  // namespace onnxplan::importer
