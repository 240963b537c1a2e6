#include "compiler/calibrate/float_layers.h"

#include <fnmatch.h>

#include "compiler/calibrate/calibrate.h"

namespace onnxplan::compiler {
namespace {

using Kind = Treatment::Kind;

NodeSet nodes_matching(const Inventory& model, const std::string& pattern) {
  // Names may hold brackets and backslashes, which a pattern would read otherwise.
  const auto matches = [&](const std::string& name) {
    return name == pattern || fnmatch(pattern.c_str(), name.c_str(), 0) == 0;
  };
  NodeSet found;
  for (NodeIndex index = 0; index < model.nodes().size(); ++index) {
    const Node& node = *model.nodes()[index].node;
    if (matches(node.name) || matches(node.output()->name) || matches(std::string(node.op.label())))
      found.insert(index);
  }
  return found;
}

std::string example_name(const Inventory& model) {
  for (const Inventory::NodeEntry& entry : model.nodes()) {
    if (entry.computes()) return text(", such as '{}' or {}", name_of(*entry.node), entry.node->op.label());
  }
  return "";
}

// Empty if the value has a range.
std::string_view why_unmeasured(const Inventory& model, const Statistics& statistics, const Value& value) {
  if (value.is_known() || value.uses.empty()) return "";
  const std::optional<Range>& range = statistics.ranges[model.index_of(value)];
  if (!range) return "was reached by no sample";
  if (range->is_boundless()) return "held NaN, infinity or a number beyond 1e8";
  return range->is_zero() ? "was zero in every sample" : "";
}

}  // namespace

NodeSet nodes_named_by(const Inventory& model, const std::vector<std::string>& patterns) {
  NodeSet named;
  for (const std::string& pattern : patterns) {
    require(!pattern.empty(), "a pattern for layers to keep in float is empty");
    NodeSet found = nodes_matching(model, pattern);
    if (found.empty()) found = nodes_matching(model, text("*{}*", pattern));
    if (found.empty()) {
      invalid("'{}' matches no layer to keep in float: expected a name or an operator{}", pattern,
              example_name(model));
    }
    named.merge(found);
  }
  return named;
}

void add_nodes_without_ranges(const Inventory& model, const Statistics& statistics, const Log& log,
                              NodeSet& in_float) {
  std::map<std::string_view, std::vector<const Node*>> by_cause;
  for (NodeIndex index = 0; index < model.nodes().size(); ++index) {
    const auto& [owner, node, treatment] = model.nodes()[index];
    if (treatment.kind == Kind::kStaysFloat || in_float.contains(index)) continue;
    std::vector<Value*> rounded = node->outputs;
    if (treatment.kind == Kind::kComputes)
      rounded.insert(rounded.begin(), node->inputs.data(), node->inputs.data() + treatment.activations);
    for (const Value* value : rounded) {
      const std::string_view cause = why_unmeasured(model, statistics, *value);
      if (cause.empty()) continue;
      if (treatment.kind == Kind::kComputes) by_cause[cause].push_back(node);
      in_float.insert(index);
      break;
    }
  }
  for (const auto& [cause, nodes] : by_cause) {
    log.write(Log::Level::kWarning, "{}{} float: a tensor there has no range, as it {}",
              describe(nodes[0]->op, name_of(*nodes[0])),
              nodes.size() > 1 ? text(" and {} more stay", nodes.size() - 1) : " stays", cause);
  }
}

NodeSet layers_that_feed(const Inventory& model, NodeIndex layer) {
  NodeSet feeders;
  NodeSet seen;
  for (std::vector<NodeIndex> open{layer}; !open.empty();) {
    const Inventory::NodeEntry& reader = model.nodes()[open.back()];
    open.pop_back();
    for (const Value* input : std::span(reader.node->inputs).first(reader.treatment.activations)) {
      if (!input->producer) continue;
      const NodeIndex source = model.index_of(*input->producer);
      if (model.nodes()[source].computes()) {
        feeders.insert(model.layer_of(source));
      } else if (seen.insert(source).second) {
        open.push_back(source);
      }
    }
  }
  return feeders;
}

}  // namespace onnxplan::compiler
