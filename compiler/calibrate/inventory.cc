#include "compiler/calibrate/inventory.h"

#include "compiler/mutators/integer_nodes.h"

namespace onnxplan::compiler {

void Inventory::add(Graph& graph) {
  const Treatments treatments(graph);
  add(graph, graph.inputs());
  for (Node& node : graph.nodes()) {
    const NodeIndex index = node_indices_[&node] = nodes_.size();
    nodes_.push_back({&graph, &node, treatments.of(node)});
    layers_.push_back(find_layer(index));
    add(graph, node.outputs);
    for (const std::unique_ptr<Graph>& body : node.bodies) add(*body);
  }
}

void Inventory::add(Graph& owner, const std::vector<Value*>& values) {
  for (Value* value : values) {
    value_indices_[value] = values_.size();
    values_.push_back({&owner, value});
  }
}

NodeIndex Inventory::find_layer(NodeIndex index) const {
  const NodeView<ops::Unary> unary(nodes_[index].node);
  if (!unary || !nodes_[index].computes() || !clamped_by({}, unary->function)) return index;
  const Node* before = sole_producer(unary.input());
  return before && nodes_[index_of(*before)].computes() ? layers_[index_of(*before)] : index;
}

}  // namespace onnxplan::compiler
