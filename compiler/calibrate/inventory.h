#pragma once

#include <set>
#include <unordered_map>

#include "compiler/graph/graph.h"
#include "compiler/quantize/treatment.h"

namespace onnxplan::compiler {

using NodeIndex = size_t;
using ValueIndex = size_t;
using NodeSet = std::set<NodeIndex>;

// Numbers a graph's nodes and the values that are not constants, bodies included. Copies of the graph get the
// same numbers, so what is measured on one applies to all. Later edits do not change them.
class Inventory {
 public:
  struct NodeEntry {
    Graph* owner = nullptr;
    Node* node = nullptr;
    Treatment treatment;

    bool computes() const { return treatment.kind == Treatment::Kind::kComputes; }
    bool embeds() const { return treatment.kind == Treatment::Kind::kEmbeds; }
    bool multiplies() const { return computes() && is_product(*node); }
  };
  struct ValueEntry {
    Graph* owner = nullptr;
    Value* value = nullptr;
  };

  explicit Inventory(Graph& graph) { add(graph); }

  const std::vector<NodeEntry>& nodes() const { return nodes_; }  // In running order.
  const std::vector<ValueEntry>& values() const { return values_; }
  NodeIndex index_of(const Node& node) const { return node_indices_.at(&node); }
  ValueIndex index_of(const Value& value) const { return value_indices_.at(&value); }

  // The layer that a Relu or Clip becomes a part of, or else the node itself.
  NodeIndex layer_of(NodeIndex node) const { return layers_[node]; }

 private:
  void add(Graph& graph);
  void add(Graph& owner, const std::vector<Value*>& values);
  NodeIndex find_layer(NodeIndex index) const;

  std::vector<NodeEntry> nodes_;
  std::vector<ValueEntry> values_;
  std::vector<NodeIndex> layers_;
  std::unordered_map<const Node*, NodeIndex> node_indices_;
  std::unordered_map<const Value*, ValueIndex> value_indices_;
};

}  // namespace onnxplan::compiler
