#pragma once

#include "compiler/graph/graph.h"

namespace onnxplan::compiler {

// All that can be said of a value without running the model. The fields are Value's.
struct Knowledge {
  TensorType type;
  Elements elements;
  std::vector<Dim> entries;
};

// What follows for a node's outputs from its inputs and bodies.
std::vector<Knowledge> infer(const Node& node, const Limits& limits, bool speculative);

// Whether the shape rule refuses the node, as it may in a body. Its operands then promise nothing.
bool is_faulty(const Node& node);

// Replaces unknown sizes by symbols of the value's own, the same each time.
TensorType with_symbols(TensorType type, const Value& value);

// How its outputs' axes follow from its inputs', as far as their types tell.
AxisMap map_axes(const Node& node);

}  // namespace onnxplan::compiler
