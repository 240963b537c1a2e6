#include "onnx_import/file/split_sequences.h"

#include <unordered_map>

namespace onnxplan::importer::file {
namespace {

bool is_split(const Node& node) {
  return node.op == OperatorId{.name = "SplitToSequence"} && !node.inputs.empty() && node.outputs.size() == 1;
}

void read_through(Node& reader, const Node& split) {
  reader.inputs[0] = split.inputs[0];
  reader.inputs.insert(reader.inputs.end(), split.inputs.begin() + 1, split.inputs.end());
  for (const Attribute& attribute : split.attributes) {
    Attribute& copy = reader.attributes.emplace_back(Attribute{.name = attribute.name});
    if (const auto* number = std::get_if<int64_t>(&attribute.value)) copy.value = *number;
    if (const auto* reference = std::get_if<Reference>(&attribute.value)) copy.value = *reference;
  }
}

}  // namespace

void bypass_split_sequences(Graph& graph) {
  std::unordered_map<std::string, const Node*> splits;
  for (const Node& node : graph.nodes) {
    if (is_split(node)) splits[node.outputs[0]] = &node;
  }
  if (splits.empty()) return;

  for (Node& node : graph.nodes) {
    if (node.op != OperatorId{.name = "SequenceAt"} || node.inputs.size() != 2) continue;
    if (const auto split = splits.find(node.inputs[0]); split != splits.end())
      read_through(node, *split->second);
  }
  const auto keep = [&](const std::vector<std::string>& names) {
    for (const std::string& name : names) splits.erase(name);
  };
  keep(graph.outputs);
  for (const Node& node : graph.nodes) {
    keep(node.inputs);
    for (const Attribute& attribute : node.attributes) {
      if (const Graph* body = attribute.graph()) keep(body->outer_names);
    }
  }
  std::erase_if(graph.nodes,
                [&](const Node& node) { return is_split(node) && splits.contains(node.outputs[0]); });
}

}  // namespace onnxplan::importer::file
