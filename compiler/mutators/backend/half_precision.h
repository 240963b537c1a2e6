#pragma once

#include <unordered_set>

#include "compiler/graph/graph.h"

namespace onnxplan::compiler {

using Nodes = std::unordered_set<const Node*>;

// Marks the layers, and the steps between them, as free to run in f16.
void mark_half_precision(Graph& graph, const Nodes& kept_in_f32);

}  // namespace onnxplan::compiler
