#include "compiler/mutators/ir/control_flow.h"

#include <algorithm>

namespace onnxplan::compiler {
namespace {

// A node and its bodies all end their inputs with the captures.
size_t capture_count(const Node& node) {
  const auto* loop = node.op.as<ops::Loop>();
  const size_t first = loop ? ops::Loop::kFirstCarried + loop->carried : ops::If::kFirstCapture;
  return node.inputs.size() - std::min(first, node.inputs.size());
}

template <class Values>
Value* capture_in(const Values& inputs, size_t capture, size_t count) {
  return inputs[inputs.size() - count + capture];
}

bool is_read(const Node& node, size_t capture, size_t count) {
  return std::any_of(node.bodies.begin(), node.bodies.end(), [&](const auto& body) {
    return !capture_in(body->inputs(), capture, count)->uses.empty();
  });
}

std::unique_ptr<Graph> copy_with_captures(const Node& node, const Graph& body,
                                          const std::vector<bool>& kept) {
  auto copy = std::make_unique<Graph>(body.limits(), /*speculative=*/true);
  Builder build(*copy);
  const size_t first_capture = body.inputs().size() - kept.size();
  std::vector<Value*> arguments;
  for (const Value* input : body.inputs()) {
    const size_t index = arguments.size();
    if (index < first_capture || kept[index - first_capture]) {
      arguments.push_back(copy->add_input(input->name, input->type));
    } else if (const Value* outer = capture_in(node.inputs, index - first_capture, kept.size());
               outer->is_known()) {
      arguments.push_back(copy->add_constant(*outer));
    } else {
      arguments.push_back(nullptr);
    }
  }
  const std::vector<Value*> outputs = build.inline_graph(body, arguments);
  for (size_t index = 0; index < outputs.size(); ++index)
    copy->add_output(body.output_names()[index], outputs[index]);
  return copy;
}

}  // namespace

Replacement inline_decided_if(NodeView<ops::If> choice, Builder& build) {
  const std::optional<double> condition = scalar_of(choice.input());
  if (!condition) return no_match();
  const Node& node = choice.node();
  return build.inline_graph(*node.bodies[*condition != 0 ? 0 : 1],
                            std::span(node.inputs).subspan(ops::If::kFirstCapture));
}

Replacement move_constants_into_bodies(const Node& node, Builder& build) {
  if (node.bodies.empty()) return no_match();
  const size_t count = capture_count(node);
  std::vector<Value*> inputs(node.inputs.begin(), node.inputs.end() - static_cast<ptrdiff_t>(count));
  std::vector<bool> kept;
  for (size_t capture = 0; capture < count; ++capture) {
    Value* outer = capture_in(node.inputs, capture, count);
    kept.push_back(!outer->is_known() && is_read(node, capture, count));
    if (kept.back()) inputs.push_back(outer);
  }
  if (inputs.size() == node.inputs.size()) return no_match();

  std::vector<std::unique_ptr<Graph>> bodies;
  for (const auto& body : node.bodies) bodies.push_back(copy_with_captures(node, *body, kept));
  return build.add_node(node.op, std::move(inputs), node.outputs.size(), std::move(bodies)).outputs;
}

}  // namespace onnxplan::compiler
