#include "compiler/quantize/movement.h"

#include <algorithm>

#include "runtime/ops/movement/concat.h"
#include "runtime/ops/movement/pad.h"
#include "runtime/ops/movement/reshape.h"
#include "runtime/ops/reductions/reduce.h"
#include "runtime/ops/sampling/resize.h"
#include "runtime/ops/windows/pool.h"

namespace onnxplan::compiler {
namespace {

constexpr size_t kPadValue = 2;

// The number that a Pad fills with, if it is known.
std::optional<double> filling_of(const Node& pad) {
  const Value* value = pad.input(kPadValue);
  if (!value || pad.op.as<ops::Pad>()->mode != ops::Pad::Mode::kConstant) return 0;
  return value->is_known() && value->tensor().size() == 0 ? 0 : scalar_of(value);
}

int32_t filling_byte(const Node& pad, const ops::IntegerOutput& output) {
  return output.round(padding_of(pad) / output.scale);
}

Node& on_bytes(Builder& build, const Node& node, std::vector<Value*> inputs,
               const ops::IntegerOutput& output) {
  if (node.op.as<ops::Pad>()) {
    inputs.resize(std::max(inputs.size(), kPadValue + 1));
    inputs[kPadValue] = build.scalar(output.element, filling_byte(node, output));
  }
  return revise(build, node, node.op, std::move(inputs));
}

// Converting first would convert more, and an input has no producer that could take the conversion over.
bool is_better_converted_last(const Node& node) {
  const Value* x = node.input(0);
  if (node.op.as<ops::Concat>() || x->is_known() || bytes_behind(x)) return false;
  if (!x->producer) return true;
  const bool may_drop_elements = node.op.traits().role == Role::kMoves &&
                                 (!x->type.shape || !node.output()->type.shape ||
                                  element_count(x->type.dims()) != element_count(node.output()->type.dims()));
  return may_drop_elements || !sole_producer(x);
}

}  // namespace

size_t picked_inputs(const Node& node) {
  const Op& op = node.op;
  if (op.as<ops::Concat>()) return node.inputs.size();
  if (op.traits().rearranges()) return 1;
  if (op.as<ops::Pad>()) return filling_of(node) ? 1 : 0;
  if (const auto* pool = op.as<ops::Pool>()) {
    return pool->kind == ops::Pool::Kind::kMax && node.outputs.size() == 1 ? 1 : 0;
  }
  if (const auto* resize = op.as<ops::Resize>()) {
    const bool crops = resize->transform == ops::Resize::Transform::kCrop;
    return resize->mode == ops::Resize::Mode::kNearest && !crops ? 1 : 0;
  }
  const auto* reduce = op.as<ops::Reduce>();
  return reduce && (reduce->kind == ops::Reduce::Kind::kMax || reduce->kind == ops::Reduce::Kind::kMin) ? 1
                                                                                                        : 0;
}

float padding_of(const Node& node) {
  return node.op.as<ops::Pad>() ? static_cast<float>(filling_of(node).value_or(0)) : 0;
}

Replacement pick_before_to_float(const Node& node, Builder& build) {
  Value* first = bytes_behind(node.input(0));
  if (!first) return no_match();
  if (node.op.as<ops::ShapeOf>()) return revise(build, node, node.op, {first}).outputs;
  const size_t count = picked_inputs(node);
  if (count == 0) return no_match();

  const ops::IntegerOutput format = output_like(first);
  std::vector<Value*> inputs = node.inputs;
  for (size_t operand = 0; operand < count; ++operand) {
    inputs[operand] = bytes_behind(inputs[operand]);
    if (!inputs[operand] || !has_format(inputs[operand], format)) return no_match();
  }
  // Zeros are padded with the nearest byte. Any other filling must be one exactly.
  if (node.op.as<ops::Pad>() && filling_of(node) != 0) {
    const auto steps = static_cast<float>(filling_byte(node, format) - format.zero_point);
    if (filling_of(node) != steps * format.scale) return no_match();
  }
  std::vector<Value*> outputs = on_bytes(build, node, inputs, format).outputs;
  for (Value*& output : outputs) output = to_float(build, output);
  return outputs;
}

Replacement pick_after_from_float(NodeView<ops::FromFloat> conversion, Builder& build) {
  const Node* node = sole_producer(conversion.input());
  const size_t count = node && node->outputs.size() == 1 ? picked_inputs(*node) : 0;
  if (count == 0 || is_better_converted_last(*node)) return no_match();
  std::vector<Value*> inputs = node->inputs;
  for (size_t operand = 0; operand < count; ++operand) {
    inputs[operand] = build.add(conversion.op(), {inputs[operand]});
  }
  return on_bytes(build, *node, inputs, conversion->output).output();
}

}  // namespace onnxplan::compiler
