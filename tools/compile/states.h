#pragma once

#include "compiler/graph/graph.h"

namespace onnxplan::tools {

// Carries out one --state OUT=IN. A "*" in OUT matches any text, which then stands for the "*" in IN.
void tie_states(compiler::Graph& graph, std::string_view argument);

}  // namespace onnxplan::tools
