#include "compiler/calibrate/decoding.h"

#include <algorithm>

#include "compiler/mutators/integer_nodes.h"
#include "compiler/mutators/match.h"
#include "compiler/quantize/movement.h"
#include "runtime/ops/normalization/softmax.h"

namespace onnxplan::compiler {
namespace {

bool holds_floats(const Value* value) { return value && is_float(value->element()); }

// A weighted mean: attention, or a box's side that is predicted as a distribution. Most of a softmax's
// results are far below its largest, and would round to 0.
bool is_expectation(const Node& product) {
  return std::ranges::any_of(std::span(product.inputs).first(2), [](const Value* x) {
    while (x->producer && picked_inputs(*x->producer) == 1) x = x->producer->input(0);
    return static_cast<bool>(producer<ops::Softmax>(x));
  });
}

// Such as the matrix that makes corners of a centre and a size. A small layer, unlike that, reads the model's
// input or another layer's.
bool transforms_coordinates(const Inventory& model, const Node& product) {
  constexpr int64_t kLargestMatrix = 16;
  const TensorType& matrix = product.input(1)->type;
  if (!matrix.has_rank(2) || !matrix.is_static() || element_count(matrix.extents()) > kLargestMatrix)
    return false;
  const Node* before = product.input(0)->producer;
  if (before && before->op.as<ops::Unary>()) before = before->input(0)->producer;
  return before && !model.nodes()[model.index_of(*before)].multiplies();
}

}  // namespace

bool decides_by_floats(const Node& node) {
  if (std::ranges::none_of(node.inputs, holds_floats)) return false;
  const Effect effect = node.op.effect(0);
  if (effect == Effect::kRanks || effect == Effect::kDecides) return true;
  const Role role = node.op.traits().role;
  if (role == Role::kReadsShape || role == Role::kControlFlow) return false;
  // These integers stand for the floats.
  if (output_of(&node) || effect == Effect::kRounds) return false;
  return !std::ranges::all_of(node.outputs, holds_floats);
}

NodeSet decoding_nodes(const Inventory& model) {
  NodeSet nodes;
  for (NodeIndex index = 0; index < model.nodes().size(); ++index) {
    const Node& node = *model.nodes()[index].node;
    if (model.nodes()[index].multiplies() && (is_expectation(node) || transforms_coordinates(model, node)))
      nodes.insert(index);
    const bool decides = decides_by_floats(node);
    for (size_t operand = 0; operand < node.inputs.size(); ++operand) {
      if (node.input(operand) && (decides || node.op.effect(operand) == Effect::kShifts))
        add_steps_since_products(model, *node.input(operand), nodes);
    }
  }
  return nodes;
}

void add_steps_since_products(const Inventory& model, const Value& value, NodeSet& nodes) {
  NodeSet seen;
  for (std::vector<const Value*> open{&value}; !open.empty();) {
    const Value* next = open.back();
    open.pop_back();
    if (!holds_floats(next) || !next->producer) continue;
    const NodeIndex index = model.index_of(*next->producer);
    const Inventory::NodeEntry& entry = model.nodes()[index];
    if (entry.multiplies() || entry.embeds() || !seen.insert(index).second) continue;
    open.insert(open.end(), entry.node->inputs.begin(), entry.node->inputs.end());
  }
  nodes.merge(seen);
}

}  // namespace onnxplan::compiler
