#include "compiler/calibrate/byte_region.h"

#include <algorithm>

namespace onnxplan::compiler {

ByteRegion::ByteRegion(const Inventory& model, const NodeSet& in_float)
    : holds_(model.nodes().size()), rounds_result_(model.nodes().size()) {
  const auto wants_bytes = [&](const Use& use) { return takes_bytes(model, use); };
  for (NodeIndex index = holds_.size(); index-- > 0;) {
    const Inventory::NodeEntry& entry = model.nodes()[index];
    if (entry.treatment.kind == Treatment::Kind::kStaysFloat) continue;
    if (in_float.contains(index) || in_float.contains(model.layer_of(index))) continue;
    const auto leads_on = [&](const Value* output) { return std::ranges::any_of(output->uses, wants_bytes); };
    holds_[index] =
        entry.multiplies() || entry.embeds() || std::ranges::any_of(entry.node->outputs, leads_on);
  }

  const auto comes_from_bytes = [&](const Value* input) {
    return input->producer && holds_[model.index_of(*input->producer)];
  };
  for (NodeIndex index = 0; index < holds_.size(); ++index) {
    const Inventory::NodeEntry& entry = model.nodes()[index];
    if (!holds_[index] || entry.multiplies() || entry.embeds()) continue;
    holds_[index] = std::ranges::any_of(std::span(entry.node->inputs).first(entry.treatment.activations),
                                        comes_from_bytes);
  }

  const auto needs_no_floats = [&](const Use& use) {
    return wants_bytes(use) || (use.node && use.node->op.traits().role == Role::kReadsShape);
  };
  for (NodeIndex index = 0; index < holds_.size(); ++index) {
    const Inventory::NodeEntry& entry = model.nodes()[index];
    rounds_result_[index] =
        holds_[index] &&
        (!entry.multiplies() || std::ranges::all_of(entry.node->output()->uses, needs_no_floats));
  }
}

bool ByteRegion::takes_bytes(const Inventory& model, const Use& use) const {
  if (!use.node) return false;
  const NodeIndex reader = model.index_of(*use.node);
  return holds_[reader] && use.operand < model.nodes()[reader].treatment.activations;
}

}  // namespace onnxplan::compiler
