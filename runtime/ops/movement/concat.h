#pragma once

#include "runtime/ops/op.h"

namespace onnxplan::ops {

struct Concat {
  static constexpr Signature kSignature{.name = "Concat", .max_inputs = kAnyNumber};
  static constexpr Traits kTraits{Role::kAssembles, Reach::kMapped, Precision::kFollows, Effect::kSmall};
  int64_t axis = 0;

  void attributes(Fields& field);
  void infer(Operands in, Results out) const;
  void run(Inputs in, Outputs out, Scratch& scratch) const;
  AxisMap map_axes(Operands in) const;
  bool permute(const Permutation& perm) { return move_axis(axis, perm); }
};

// Inputs: x, and optionally the parts' lengths; without them all are equal, but for a shorter last.
struct Split {
  static constexpr Signature kSignature{.name = "Split", .max_inputs = 2, .max_outputs = kAnyNumber};
  static constexpr Traits kTraits{Role::kMoves, Reach::kMapped, Precision::kFollows, Effect::kSmall};
  int64_t axis = 0;

  void attributes(Fields& field);
  void infer(Operands in, Results out) const;
  void run(Inputs in, Outputs out, Scratch& scratch) const;
  AxisMap map_axes(Operands in) const { return AxisMap::along(axis, in[0].rank()); }
  bool permute(const Permutation& perm) { return move_axis(axis, perm); }
};

}  // namespace onnxplan::ops
