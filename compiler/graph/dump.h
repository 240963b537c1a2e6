#pragma once

#include "compiler/graph/graph.h"

namespace onnxplan::compiler {

// The graph for people to read, a line for each node.
std::string dump(const Graph& graph);

}  // namespace onnxplan::compiler
