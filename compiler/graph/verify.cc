#include "compiler/graph/verify.h"

#include <unordered_map>

namespace onnxplan::compiler {
namespace {

// The values that exist so far, with how often each has been read.
using ReadCounts = std::unordered_map<const Value*, size_t>;

void count_read(const Value* value, ReadCounts& reads) {
  require(value->is_constant() || reads.contains(value), "'{}' is read before it exists", value->name);
  ++reads[value];
}

void verify_inputs(const Node& node, ReadCounts& reads) {
  for (size_t operand = 0; operand < node.inputs.size(); ++operand) {
    const Value* input = node.input(operand);
    if (!input) continue;
    count_read(input, reads);
    const size_t slot = node.use_slots[operand];
    require(
        slot < input->uses.size() && input->uses[slot].node == &node && input->uses[slot].operand == operand,
        "input {} does not list this reader", operand);
    require(input->packing.is_plain() || (node.op.signature().has_weights && operand == 1),
            "input {} is packed, but is no weight", operand);
  }
}

void verify_types(const Node& node) {
  std::vector<Operand> operands;
  for (const Value* input : node.inputs) {
    operands.push_back(input ? Operand(input->type, input->elements.get(), input->entries) : Operand());
  }
  std::vector<TensorType> inferred(node.outputs.size());
  node.op.infer(Operands(operands), inferred);
  for (size_t index = 0; index < inferred.size(); ++index) {
    const TensorType& held = node.output(index)->type;
    const bool agree =
        inferred[index].is_static() ? inferred[index] == held : inferred[index].element == held.element;
    require(agree, "output {} is {}, but the shape rule gives {}", index, held, inferred[index]);
  }
}

void verify_node(const Graph& graph, const Node& node, ReadCounts& reads) {
  verify_inputs(node, reads);
  for (const auto& body : node.bodies) verify(*body);
  if (node.bodies.empty() && !graph.is_speculative()) verify_types(node);
  for (const Value* output : node.outputs) {
    require(output->producer == &node && reads.emplace(output, 0).second, "'{}' has another producer",
            output->name);
  }
}

}  // namespace

void verify(const Graph& graph) {
  ReadCounts reads;
  for (const Value* input : graph.inputs()) reads.emplace(input, 0);
  for (const Node& node : graph.nodes()) {
    with_context([&] { return describe(node.op, node.name); }, [&] { verify_node(graph, node, reads); });
  }
  for (const Value* output : graph.outputs()) count_read(output, reads);
  for (const auto& [value, count] : reads) {
    require(value->uses.size() == count, "'{}' lists {} readers, but has {}", value->name, value->uses.size(),
            count);
  }
}

}  // namespace onnxplan::compiler
