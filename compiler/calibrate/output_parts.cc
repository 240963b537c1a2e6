#include "compiler/calibrate/output_parts.h"

#include <algorithm>
#include <unordered_set>

#include "compiler/calibrate/calibrate.h"
#include "compiler/calibrate/decoding.h"
#include "runtime/ops/elementwise/elementwise.h"
#include "runtime/ops/indexing/scatter.h"
#include "runtime/ops/indexing/selection.h"
#include "runtime/ops/movement/concat.h"
#include "runtime/ops/movement/pad.h"

namespace onnxplan::compiler {
namespace {

using Part = OutputParts::Part;

bool any_inside(const Node& node, const std::function<bool(const Node&)>& holds) {
  return std::ranges::any_of(node.bodies, [&](const std::unique_ptr<Graph>& body) {
    return std::ranges::any_of(body->nodes(),
                               [&](const Node& inner) { return holds(inner) || any_inside(inner, holds); });
  });
}

bool is_random(const Node& node) { return node.op.traits().role == Role::kRandom; }

bool only_picks(const Node& node) { return node.op.traits().rearranges() || node.op.as<ops::Compress>(); }

// Whether its float inputs' elements reach its output as they are.
bool hands_on(const Node& node) {
  const Op& op = node.op;
  return only_picks(node) || op.as<ops::Pad>() || op.as<ops::Cast>() || op.as<ops::Where>() ||
         op.as<ops::ScatterND>() || op.as<ops::ScatterElements>();
}

std::string name_of_input(Use use) {
  const Value& value = *use.node->input(use.operand);
  if (!value.name.empty()) return value.name;
  return name_of(value.producer ? *value.producer : *use.node);
}

class Finder {
 public:
  Finder(const Inventory& model, OutputParts& found) : model_(model), found_(found) {}

  void follow_noise(Graph& graph) {
    const auto rounds = [&](const Node& node) {
      const Inventory::NodeEntry& entry = model_.nodes()[model_.index_of(node)];
      return entry.multiplies() || entry.embeds();
    };
    bool may_give = true;
    for (Node& node : graph.nodes()) {
      if (node.op.traits().role == Role::kReadsShape) continue;
      const bool makes_noise = rounds(node) || any_inside(node, rounds);
      const bool reads_noise =
          std::ranges::any_of(node.inputs, [&](const Value* x) { return noisy_.contains(x); });
      if (std::ranges::any_of(node.inputs, [&](const Value* x) { return decided_.contains(x); }))
        decided_.insert(node.outputs.begin(), node.outputs.end());
      const bool decides_inside = any_inside(node, decides_by_floats) || any_inside(node, is_random);
      // Such a body runs as it will, and the float plan's indices might not fit the sizes that it then gives.
      if (makes_noise && decides_inside) may_give = false;
      if (may_give && (is_random(node) || (reads_noise && (decides_by_floats(node) || decides_inside)))) {
        give_results(node);
      } else if (makes_noise || reads_noise) {
        noisy_.insert(node.outputs.begin(), node.outputs.end());
      }
    }
  }

  void add_wholes(const Graph& graph) {
    for (size_t index = 0; index < graph.outputs().size(); ++index)
      add({.whole = graph.output_names()[index], .operand = index}, graph.outputs()[index]);
    for (Node* node : decisions_) {
      for (size_t operand = 0; operand < node->inputs.size(); ++operand) {
        const Use use = before_selections({node, operand});
        const Value* input = use.node->input(use.operand);
        if (!input || listed_.contains(input)) continue;
        const std::string name = text("{} (for {})", name_of_input(use), node->op.label());
        add({name, "", model_.index_of(*use.node), use.operand}, input);
      }
    }
  }

 private:
  void give_results(Node& node) {
    decisions_.push_back(&node);
    decided_.insert(node.outputs.begin(), node.outputs.end());
    const bool has_indices =
        node.bodies.empty() && node.outputs.size() > 1 && !is_float(node.output(1)->element());
    for (const Value* output : node.outputs) {
      // The values beside the indices, as of TopK, are still the plan's own work.
      if (has_indices && output->type.is_static() && is_float(output->element())) {
        noisy_.insert(output);
      } else if (!output->uses.empty()) {
        found_.given.push_back(model_.index_of(*output));
      }
    }
  }

  bool is_judged(const Value* value) const { return noisy_.contains(value) && is_float(value->element()); }

  // The few rows that a decision picked are judged among all the rows.
  Use before_selections(Use use) const {
    const auto is_decided = [&](const Value* value) { return decided_.contains(value); };
    for (const Value* value = use.node->input(use.operand);
         value && value->producer && only_picks(*value->producer); value = value->producer->input(0)) {
      if (std::ranges::any_of(std::span(value->producer->inputs).subspan(1), is_decided))
        use = {value->producer, 0};
    }
    return use;
  }

  void add(const Part& whole, const Value* value) {
    if (!is_judged(value)) return;
    listed_.insert(value);
    for (std::vector<std::pair<Part, const Value*>> open{{whole, value}}; !open.empty();) {
      auto [part, tensor] = open.back();
      open.pop_back();
      const std::vector<Node*> joins = joins_behind(tensor);
      part.is_joined = !joins.empty();
      found_.parts.push_back(part);
      for (Node* join : joins) {
        for (size_t operand = join->inputs.size(); operand-- > 0;) {
          const Use use = before_selections({join, operand});
          const Value* input = use.node->input(use.operand);
          if (is_judged(input) && listed_.insert(input).second)
            open.emplace_back(Part{whole.whole, name_of_input(use), model_.index_of(*use.node), use.operand},
                              input);
        }
      }
    }
  }

  std::vector<Node*> joins_behind(const Value* value) const {
    std::vector<Node*> joins;
    std::unordered_set<const Node*> seen;
    for (std::vector<const Value*> open{value}; !open.empty();) {
      Node* node = is_judged(open.back()) ? open.back()->producer : nullptr;
      open.pop_back();
      if (!node || !seen.insert(node).second) continue;
      if (node->op.as<ops::Concat>()) joins.push_back(node);
      if (hands_on(*node)) open.insert(open.end(), node->inputs.begin(), node->inputs.end());
    }
    return joins;
  }

  const Inventory& model_;
  OutputParts& found_;
  std::unordered_set<const Value*> noisy_;
  std::unordered_set<const Value*> decided_;  // They follow from a decision.
  std::unordered_set<const Value*> listed_;
  std::vector<Node*> decisions_;
};

}  // namespace

OutputParts::OutputParts(const Inventory& model, Graph& graph) {
  Finder finder(model, *this);
  finder.follow_noise(graph);
  finder.add_wholes(graph);
}

}  // namespace onnxplan::compiler
