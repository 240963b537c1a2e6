#include "compiler/mutators/rewrite.h"

#include <algorithm>

#include "compiler/graph/inference.h"
#include "compiler/mutators/names.h"

namespace onnxplan::compiler {
namespace {

class RuleList : public Rewriter {
 public:
  explicit RuleList(std::span<const Rule> rules) : rules_(rules) {}

  Replacement rewrite(const Node& node, Builder& build) override {
    for (const Rule rule : rules_) {
      try {
        Replacement replacement = rule(node, build);
        if (!replacement.values.empty()) return replacement;
      } catch (const Unresolved&) {  // The next rule may need to know less.
      }
    }
    return no_match();
  }

 private:
  std::span<const Rule> rules_;
};

bool is_unread(const Node& node) {
  return std::all_of(node.outputs.begin(), node.outputs.end(),
                     [](const Value* output) { return output->uses.empty(); });
}

Replacement propose(Graph& graph, const Node& node, Rewriter& rewriter) {
  if (is_faulty(node)) return no_match();
  Builder build(graph, node.position, node.name);
  try {
    return rewriter.rewrite(node, build);
  } catch (const Unresolved&) {
    return no_match();
  } catch (Error& error) {
    // A fault in a body is one only if the body runs.
    if (graph.is_speculative()) return no_match();
    error.add_context(describe(node.op, node.name));
    throw;
  }
}

void move_uses(Graph& graph, const Node& node, const Replacement& replacement) {
  require(replacement.values.size() == node.outputs.size(), "a rewrite of {} gave {} values, expected {}",
          describe(node.op, node.name), replacement.values.size(), node.outputs.size());
  for (size_t index = 0; index < node.outputs.size(); ++index) {
    Value* before = node.output(index);
    Value* after = replacement.values[index];
    require(!contradict(before->type, after->type), "a rewrite of {} turned {} into {}",
            describe(node.op, node.name), before->type, after->type);
    pass_name_on(*before, after);
    graph.replace_uses(before, after);
  }
}

// Returns where to go on, or nothing if the graph is as it was.
std::optional<Graph::Position> rewrite_node(Graph& graph, Node& node, Rewriter& rewriter, Revisit revisit) {
  std::list<Node>& nodes = graph.nodes();
  const size_t count_before = nodes.size();
  const Replacement replacement = propose(graph, node, rewriter);
  const auto added = static_cast<ptrdiff_t>(nodes.size() - count_before);
  if (replacement.values.empty() && added == 0) return std::nullopt;

  // Erasing may take any earlier node with it, so the new ones are told by their values' serial numbers.
  const uint64_t first_new = added == 0 ? UINT64_MAX : std::prev(node.position, added)->output()->serial;
  auto resume = std::next(node.position);
  if (replacement.values.empty()) return resume;
  move_uses(graph, node, replacement);
  graph.erase_if_unused(node);
  while (revisit == Revisit::kYes && resume != nodes.begin() &&
         std::prev(resume)->output()->serial >= first_new) {
    --resume;
  }
  return resume;
}

}  // namespace

void rewrite_graph(Graph& graph, Rewriter& rewriter, Revisit revisit) {
  bool changed = false;
  for (auto position = graph.nodes().begin(); position != graph.nodes().end();) {
    Node& node = *position++;
    if (is_unread(node)) {
      graph.erase_if_unused(node);
      continue;
    }
    if (node.stale) graph.refresh(node);
    for (const auto& body : node.bodies) rewrite_graph(*body, rewriter, revisit);
    if (!node.bodies.empty()) graph.refresh(node);
    if (const auto resume = rewrite_node(graph, node, rewriter, revisit)) {
      position = *resume;
      changed = true;
    }
  }
  // Frees replaced constants, and takes what a rewrite built before it declined.
  if (changed) graph.sweep();
}

void rewrite_graph(Graph& graph, std::initializer_list<Rule> rules, Revisit revisit) {
  RuleList list(rules);
  rewrite_graph(graph, list, revisit);
}

Node& revise(Builder& build, const Node& original, Op op, std::vector<Value*> inputs) {
  Node& revised = build.add_node(std::move(op), std::move(inputs), original.outputs.size());
  revised.name = original.name;
  revised.hints.method = original.hints.method;
  return revised;
}

void for_each_node(Graph& graph, void (*visit)(Graph& owner, Node& node)) {
  for (Node& node : graph.nodes()) {
    for (const auto& body : node.bodies) for_each_node(*body, visit);
    visit(graph, node);
  }
}

}  // namespace onnxplan::compiler
