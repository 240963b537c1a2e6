#pragma once

#include "compiler/graph/graph.h"

namespace onnxplan::compiler {

// Fails, naming the node, unless every value exists before it is read, the edges agree in both directions,
// the shape rules accept their inputs and only weights are packed. Bodies are checked too.
void verify(const Graph& graph);

}  // namespace onnxplan::compiler
