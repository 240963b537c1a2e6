#pragma once

#include <unordered_set>

#include "compiler/graph/graph.h"

// An entry of an integer tensor is not a size until that is proved: in a run it may be negative, or a 0 that
// means something else. Each proof searches a bounded part of what a value is computed from.
namespace onnxplan::compiler {

// Symbols that are never negative: tensors' sizes, and their sums, products and quotients.
class NeverNegative {
 public:
  // Learns the value's own sizes, and those of the arithmetic behind its entries.
  void learn_from(const Value& value);
  bool contains(Dim dim) const;

 private:
  bool contains_all_of(const Value* value) const;
  bool follows_from_operands(const Node& node) const;

  std::unordered_set<const Value*> visited_;
  std::unordered_set<uint64_t> symbols_;
};

// A Reshape's target, with each symbol that could turn out to be -1, or a 0 that copies another size,
// replaced by one that stands for the size that results. Empty if the target has no symbols.
std::vector<Dim> resolved_target(const Node& reshape);

// Whether the node is a Reshape whose target could hold any number. Only a run can then check it.
bool has_unchecked_target(const Node& node);

// The length of an integer Range with a step of 1 that provably runs forwards. Otherwise unknown.
Dim forward_length(const Node& range);

}  // namespace onnxplan::compiler
