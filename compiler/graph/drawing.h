#pragma once

#include "compiler/graph/graph.h"

namespace onnxplan::compiler {

// The graph in Graphviz's language: a box for each node, with its constants inside, and a cluster for each
// body.
std::string drawing(const Graph& graph);

}  // namespace onnxplan::compiler
