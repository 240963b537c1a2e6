#include "compiler/quantize/tables.h"

#include <cmath>
#include <numeric>

#include "compiler/mutators/quantized_constants.h"

namespace onnxplan::compiler {
namespace {

constexpr int64_t kBytes = 256;
constexpr int kDeepestExpression = 7;

// The inputs that the node reads element by element. None unless it is such a node.
std::span<Value* const> elementwise_inputs(const Node* node) {
  if (!node) return {};
  const Op& op = node->op;
  if (op.as<ops::Lookup>()) return std::span(node->inputs).first(1);
  const bool is_elementwise = op.as<ops::Unary>() || op.as<ops::Binary>() || op.as<ops::ToFloat>() ||
                              op.as<ops::FromFloat>() || op.as<ops::Requantize>() ||
                              op.as<ops::IntegerBinary>();
  return is_elementwise ? std::span(node->inputs) : std::span<Value* const>();
}

bool is_scalar(const Value* value) { return value->is_known() && value->tensor().size() == 1; }

Value* source_of(Value* value, int depth);

// The one tensor of bytes that all of a node's inputs follow from, or null.
Value* common_source(const Node* node, int depth) {
  Value* common = nullptr;
  for (Value* input : elementwise_inputs(node)) {
    if (is_scalar(input)) continue;
    Value* source = source_of(input, depth - 1);
    if (!source || (common && source != common)) return nullptr;
    common = source;
  }
  return common;
}

// Bytes that something else reads will be computed anyway, so the expression starts at them.
Value* source_of(Value* value, int depth) {
  const bool is_bytes = is_byte(value->element()) && !value->type.quantization.is_per_channel();
  const bool looks_further = depth > 0 && (!is_bytes || sole_producer(value));
  Value* earlier = looks_further ? common_source(value->producer, depth) : nullptr;
  return earlier ? earlier : is_bytes ? value : nullptr;
}

// Builds `value` anew, with `every_byte` in the source's place.
Value* rebuilt(Builder& build, Value* value, const Value* source, Value* every_byte) {
  if (value == source) return every_byte;
  if (is_scalar(value)) return build.reshape(value, {});
  std::vector<Value*> inputs = value->producer->inputs;
  for (size_t at = 0; at < elementwise_inputs(value->producer).size(); ++at) {
    inputs[at] = rebuilt(build, inputs[at], source, every_byte);
  }
  return build.add(value->producer->op, inputs);
}

}  // namespace

Replacement tabulate(const Node& node, Builder& build) {
  if (!output_of(&node) && !node.op.as<ops::Lookup>()) return no_match();
  Value* source = common_source(&node, kDeepestExpression);
  // Scalars of a higher rank would add axes.
  if (!source || source->type.rank() != node.output()->type.rank()) return no_match();
  if (node.input(0) == source && !node.op.as<ops::IntegerBinary>()) return no_match();

  const OwnedTensor bytes(source->element(), {kBytes});
  std::iota(bytes.mutable_view<uint8_t>().begin(), bytes.mutable_view<uint8_t>().end(), 0);
  Value* every_byte = build.constant(bytes, source->type.quantization);
  Value* table = evaluated(build, rebuilt(build, node.output(), source, every_byte));
  if (!table) return no_match();
  const Node* last = node.op.as<ops::FromFloat>() ? node.input(0)->producer : &node;
  return revise(build, *last, ops::Lookup{}, {source, table}).output();
}

Value* softmax_table(Builder& build, float scale) {
  constexpr double kLargestPower = 1 << 23;
  const OwnedTensor table(ElementType::kI32, {kBytes});
  for (int distance = 0; distance < kBytes; ++distance) {
    table.set(distance, std::rint(std::exp(-distance * double{scale}) * kLargestPower));
  }
  return build.constant(table);
}

}  // namespace onnxplan::compiler
