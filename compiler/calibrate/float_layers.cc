#include "compiler/calibrate/float_layers.h"

#include <fnmatch.h>

#include <algorithm>

#include "compiler/calibrate/byte_region.h"
#include "compiler/calibrate/calibrate.h"
#include "compiler/calibrate/decoding.h"
#include "runtime/ops/elementwise/elementwise.h"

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
std::string_view why_unmeasured(const Inventory& model, const Ranges& ranges, const Value& value) {
  if (value.is_known() || value.uses.empty()) return "";
  const std::optional<Range>& range = ranges[model.index_of(value)];
  if (!range) return "was reached by no sample";
  if (range->is_boundless()) return "held NaN, infinity or a number beyond 1e8";
  return range->is_zero() ? "was zero in every sample" : "";
}

// The narrower would have fewer than 8 steps. A part that is all zeros is exact in any range.
bool are_unlike(Range part, Range whole) {
  constexpr float kWidestRatio = 32;
  return !part.is_zero() && part.span() * kWidestRatio < whole.span();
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

void add_nodes_without_ranges(const Inventory& model, const Ranges& ranges, const Log& log,
                              NodeSet& in_float) {
  const ByteRegion region(model, in_float);
  std::map<std::string_view, std::vector<const Node*>> by_cause;
  for (NodeIndex index = 0; index < model.nodes().size(); ++index) {
    const auto& [owner, node, treatment] = model.nodes()[index];
    if (!region.holds(index)) continue;
    std::vector<Value*> rounded = region.rounds_result(index) ? node->outputs : std::vector<Value*>();
    if (treatment.kind == Kind::kComputes)
      rounded.insert(rounded.begin(), node->inputs.data(), node->inputs.data() + treatment.activations);
    for (const Value* value : rounded) {
      const std::string_view cause = why_unmeasured(model, ranges, *value);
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

void add_nodes_with_unlike_parts(const Inventory& model, const Ranges& ranges, NodeSet& in_float) {
  const auto range = [&](const Value* value) { return range_of(model, ranges, *value); };
  // The range of a narrow part that was joined into a value.
  std::unordered_map<const Value*, Range> hidden;
  for (NodeIndex index = 0; index < model.nodes().size(); ++index) {
    const Inventory::NodeEntry& entry = model.nodes()[index];
    const std::span<Value* const> inputs = std::span(entry.node->inputs).first(entry.treatment.activations);
    if (std::ranges::any_of(inputs, [&](const Value* input) { return hidden.contains(input); }))
      in_float.insert(index);
    const bool picks = entry.treatment.kind == Kind::kPicks;

    for (const Value* input : inputs) {
      if (!picks && !(hidden.contains(input) && entry.node->op.as<ops::Unary>())) continue;
      const Range part = hidden.contains(input) ? hidden.at(input) : range(input);
      for (const Value* output : entry.node->outputs) {
        if (!input->is_known() && are_unlike(part, range(output))) {
          hidden.emplace(output, part);
          in_float.insert(index);
        }
        if (picks && are_unlike(range(output), range(input)))
          add_steps_since_products(model, *output, in_float);
      }
    }
  }
}

void keep_in_float(const Inventory& model, NodeIndex layer, NodeSet& in_float) {
  in_float.insert(layer);
  NodeSet seen;
  for (std::vector<NodeIndex> open{layer}; !open.empty();) {
    const Inventory::NodeEntry& reader = model.nodes()[open.back()];
    open.pop_back();
    for (const Value* input : std::span(reader.node->inputs).first(reader.treatment.activations)) {
      if (!input->producer) continue;
      const NodeIndex source = model.index_of(*input->producer);
      const Inventory::NodeEntry& feeder = model.nodes()[source];
      if (feeder.multiplies() || feeder.embeds() || !seen.insert(source).second) continue;
      if (!feeder.computes()) open.push_back(source);
    }
  }
  in_float.merge(seen);
}

}  // namespace onnxplan::compiler
