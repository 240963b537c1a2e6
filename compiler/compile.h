#pragma once

#include "compiler/mutators/pass_manager.h"

namespace onnxplan::compiler {

struct CompileOptions {
  bool optimize = true;               // False leaves out every optional mutator.
  std::vector<std::string> disabled;  // Mutators to leave out, by name.
  Inspection inspection;
};

// The mutators that the options call for, in their order.
PassManager passes_for(const CompileOptions& options);

// Runs them all, which leaves the graph ready for the plan writer.
void compile(Graph& graph, const CompileOptions& options);

}  // namespace onnxplan::compiler
