#pragma once

#include <string>
#include <vector>

#include "compiler/graph/graph.h"

namespace onnxplan::compiler {

// The same graph gives the same bytes. The file is written whole or not at all.
void write_plan(const Graph& graph, const std::string& path);
OwnedTensor plan_in_memory(const Graph& graph);  // A vector of bytes.

}  // namespace onnxplan::compiler
