#include "compiler/graph/dump.h"

#include <unordered_map>

namespace onnxplan::compiler {
namespace {

constexpr size_t kMostElementsShown = 8;

// A name may hold any bytes, and must not break its line.
std::string comment(std::string_view name) { return name.empty() ? "" : text("  # {:?}", name); }

std::string describe_constant(const Value& constant) {
  const Tensor tensor = constant.tensor();
  if (!constant.packing.is_plain()) return text("packed {}", constant.type);
  if (tensor.size() > kMostElementsShown) return to_string(constant.type);
  std::vector<std::string> elements;
  for (size_t index = 0; index < tensor.size(); ++index) {
    elements.push_back(is_float(tensor.element) ? text("{}", tensor.get<float>(index))
                                                : text("{}", tensor.get<int64_t>(index)));
  }
  return text("{}{{{}}}", constant.type, joined(elements));
}

std::string describe_hints(const Hints& hints) {
  constexpr std::string_view kMethods[] = {"", " direct", " gemm", " winograd"};
  return text("{}{}{}", hints.sub_tensors ? " sub-tensors" : "", hints.in_place ? " in-place" : "",
              kMethods[static_cast<size_t>(hints.method)]);
}

class Listing {
 public:
  void add(const Graph& graph, const std::string& indent) {
    for (const Value* input : graph.inputs()) {
      lines_ += text("{}input {}{}\n", indent, define(input), comment(input->name));
    }
    for (const Node& node : graph.nodes()) add(node, indent);
    for (size_t index = 0; index < graph.outputs().size(); ++index) {
      lines_ += text("{}output {}{}\n", indent, mention(graph.outputs()[index]),
                     comment(graph.output_names()[index]));
    }
  }

  std::string take() { return std::move(lines_); }

 private:
  void add(const Node& node, const std::string& indent) {
    std::vector<std::string> inputs;
    std::vector<std::string> outputs;
    for (const Value* input : node.inputs) inputs.push_back(mention(input));
    for (const Value* output : node.outputs) outputs.push_back(define(output));
    lines_ += text("{}{} = {} ({}){}{}\n", indent, joined(outputs), node.op, joined(inputs),
                   describe_hints(node.hints), comment(node.name));
    for (const auto& body : node.bodies) {
      lines_ += indent + "body:\n";
      add(*body, indent + "  ");
    }
  }

  std::string define(const Value* value) { return text("%{} {}", number_of(value), value->type); }

  std::string mention(const Value* value) {
    if (!value) return "_";
    return value->is_constant() ? describe_constant(*value) : text("%{}", number_of(value));
  }

  size_t number_of(const Value* value) { return numbers_.emplace(value, numbers_.size()).first->second; }

  std::unordered_map<const Value*, size_t> numbers_;
  std::string lines_;
};

}  // namespace

std::string dump(const Graph& graph) {
  Listing listing;
  listing.add(graph, "");
  return listing.take();
}

}  // namespace onnxplan::compiler
