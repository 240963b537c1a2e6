#include "compiler/graph/copy.h"

#include "compiler/graph/builder.h"

namespace onnxplan::compiler {

std::unique_ptr<Graph> copy_graph(const Graph& graph) {
  auto copy = std::make_unique<Graph>(graph.limits(), graph.is_speculative());
  for (const Value* input : graph.inputs()) copy->add_input(input->name, input->type);
  const std::vector<Value*> outputs = Builder(*copy).inline_graph(graph, copy->inputs());
  for (size_t index = 0; index < outputs.size(); ++index)
    copy->add_output(graph.output_names()[index], outputs[index]);
  return copy;
}

}  // namespace onnxplan::compiler
