#pragma once

#include <unordered_map>

#include "compiler/graph/graph.h"

// How much precision each value needs, found from what reads it. A need travels backwards through the graph
// until it meets a layer, whose own rounding hides that of what came before.
namespace onnxplan::compiler {

enum class Need : uint8_t {
  kRough,  // Only layers read it.
  kFine,   // It becomes an output or a ranking, or is divided by: the steps after the layer stay f32.
  kAngle,  // It reaches a sine, which needs every digit that its source has.
  kExact,  // It becomes an integer, a decision or a position: the layer stays f32 too.
};

// Convolutions, products and tables of rows: the steps for which f16 pays.
bool is_layer(const Node& node);

// What a step asks of its own arithmetic and of one operand, whatever follows it.
Need own_need(const Node& node, size_t operand);

class HalfNeeds {
 public:
  explicit HalfNeeds(const Graph& graph) { trace(graph, {Need::kFine, true}); }

  // The most that any of the node's results needs.
  Need of(const Node& node) const { return after(node).need; }
  // Whether its size matters however small it is: no layer adds a bias that would drown it.
  bool is_exposed(const Value& value) const { return demand_on(&value).is_exposed; }

 private:
  struct Demand {
    Need need = Need::kRough;
    bool is_exposed = false;

    Demand joined(Demand other) const { return {std::max(need, other.need), is_exposed || other.is_exposed}; }
    friend bool operator==(Demand, Demand) = default;
  };

  Demand demand_on(const Value* value) const;
  void raise(const Value* value, Demand demand);
  Demand after(const Node& node) const;
  void trace(const Graph& graph, Demand on_outputs);
  void trace_body(const Node& node, const Graph& body);
  void trace_step(const Node& node);

  std::unordered_map<const Value*, Demand> demands_;
};

}  // namespace onnxplan::compiler
