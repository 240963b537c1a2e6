#pragma once

#include "compiler/graph/graph.h"

namespace onnxplan::compiler {

// The same nodes in the same order, bodies included. Constants share their elements.
std::unique_ptr<Graph> copy_graph(const Graph& graph);

}  // namespace onnxplan::compiler
