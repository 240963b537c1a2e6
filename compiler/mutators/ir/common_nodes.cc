// Removes work that nobody needs, or that was done before.

#include <unordered_map>

#include "compiler/mutators/mutators.h"
#include "compiler/mutators/rewrite.h"

namespace onnxplan::compiler {
namespace {

// Exporters repeat small constants at every use. Larger ones count as equal only if they share their
// elements.
constexpr size_t kMostBytesCompared = 1024;

std::string identity_of(const Value* value) {
  if (!value || !value->is_constant()) return text("{};", static_cast<const void*>(value));
  const Tensor tensor = value->tensor();
  if (tensor.bytes() > kMostBytesCompared) return text("{}@{};", value->type, tensor.data);
  return text("{}={};", value->type, std::string_view(static_cast<const char*>(tensor.data), tensor.bytes()));
}

class CommonNodes : public Rewriter {
 public:
  Replacement rewrite(const Node& node, Builder& build) override {
    const Role role = node.op.signature().role;
    if (role == Role::kRandom || role == Role::kControlFlow) return no_match();
    std::string key =
        text("{} {} {} ", static_cast<const void*>(&build.graph()), node.op, node.outputs.size());
    for (const Value* input : node.inputs) key += identity_of(input);
    const auto [first, is_new] = outputs_.try_emplace(std::move(key), node.outputs);
    return is_new ? no_match() : Replacement(first->second);
  }

 private:
  std::unordered_map<std::string, std::vector<Value*>> outputs_;
};

}  // namespace

void remove_dead_nodes(Graph& graph) {
  graph.refresh();
  graph.sweep();
  for (const Node& node : graph.nodes()) {
    for (const auto& body : node.bodies) remove_dead_nodes(*body);
  }
}

void share_common_nodes(Graph& graph) {
  // A dead node could be remembered, and then erased.
  remove_dead_nodes(graph);
  CommonNodes common;
  rewrite_graph(graph, common);
}

}  // namespace onnxplan::compiler
