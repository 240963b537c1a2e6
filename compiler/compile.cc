#include "compiler/compile.h"

namespace onnxplan::compiler {

void compile(Graph& graph, const CompileOptions& /*options*/) {
  graph.refresh();
  graph.sweep();
}

}  // namespace onnxplan::compiler
