#pragma once

#include "compiler/graph/graph.h"

namespace onnxplan::compiler {

struct CompileOptions {
  bool optimize = true;  // False leaves out every optional mutator.
};

// Runs every mutator that the options call for, leaving the graph ready for the plan writer.
void compile(Graph& graph, const CompileOptions& options);

}  // namespace onnxplan::compiler
