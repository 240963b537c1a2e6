#include "compiler/graph/drawing.h"

#include <unordered_map>

namespace onnxplan::compiler {
namespace {

constexpr size_t kLongestLine = 120;

// Names may hold any bytes, and Graphviz obeys quotes, backslashes and HTML's entities.
std::string label(const std::vector<std::string>& lines) {
  std::vector<std::string> safe;
  for (const std::string& line : lines) {
    if (line.empty()) continue;
    const std::string spelled = text("{:?}", line.substr(0, kLongestLine));
    std::string& result = safe.emplace_back();
    for (size_t at = 1; at + 1 < spelled.size(); ++at) {
      const bool is_quoted_already =
          spelled[at] == '\\' && (spelled[at + 1] == '"' || spelled[at + 1] == '\\');
      if (spelled[at] == '\\') result += '\\';
      result += spelled[is_quoted_already ? ++at : at];
      if (spelled[at] == '&') result += "amp;";
    }
    if (line.size() > kLongestLine) result += "...";
  }
  return text("label=\"{}\"", joined(safe, "\\n"));
}

class Drawing {
 public:
  // Returns the boxes of the graph's outputs.
  std::vector<size_t> add(const Graph& graph) {
    for (const Value* input : graph.inputs()) source_[input] = add_box({input->name}, "ellipse");
    for (const Node& node : graph.nodes()) add(node);
    std::vector<size_t> outputs;
    for (size_t index = 0; index < graph.outputs().size(); ++index) {
      outputs.push_back(add_box({graph.output_names()[index]}, "ellipse"));
      add_edge(graph.outputs()[index], outputs.back());
    }
    return outputs;
  }

  const std::string& lines() const { return lines_; }

 private:
  void add(const Node& node) {
    std::vector<std::string> lines{std::string(node.op.label()), node.name};
    for (const Value* input : node.inputs) {
      if (input && input->is_constant()) lines.push_back(to_string(input->type));
    }
    const size_t box = add_box(lines, "box");
    for (const Value* input : node.inputs) add_edge(input, box);
    for (const Value* output : node.outputs) source_[output] = box;
    for (size_t index = 0; index < node.bodies.size(); ++index) {
      lines_ += text("subgraph cluster_{}_{} {{\nlabel=\"body {}\"\n", box, index, index);
      const std::vector<size_t> outputs = add(*node.bodies[index]);
      lines_ += "}\n";
      for (const size_t output : outputs) lines_ += text("n{} -> n{} [style=dashed]\n", output, box);
    }
  }

  size_t add_box(const std::vector<std::string>& lines, std::string_view shape) {
    lines_ += text("n{} [shape={}, {}]\n", boxes_, shape, label(lines));
    return boxes_++;
  }

  void add_edge(const Value* value, size_t box) {
    if (const auto from = source_.find(value); from != source_.end())
      lines_ += text("n{} -> n{} [{}]\n", from->second, box, label({value->name, to_string(value->type)}));
  }

  std::unordered_map<const Value*, size_t> source_;
  size_t boxes_ = 0;
  std::string lines_;
};

}  // namespace

std::string drawing(const Graph& graph) {
  Drawing picture;
  picture.add(graph);
  return text("digraph {{\nedge [fontsize=10]\n{}}}\n", picture.lines());
}

}  // namespace onnxplan::compiler
