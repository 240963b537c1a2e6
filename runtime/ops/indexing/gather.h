#pragma once

#include "runtime/ops/op.h"

namespace onnxplan::ops {

// Inputs: x, indices. Picks whole slices along `axis`, whose place in the shape the indices' axes take.
struct Gather {
  static constexpr Signature kSignature{.name = "Gather", .required_inputs = 2};
  static constexpr Traits kTraits{Role::kMoves, Reach::kMapped, Precision::kFollows, Effect::kSmall};
  int64_t axis = 0;

  void attributes(Fields& field);
  void infer(Operands in, Results out) const;
  void run(Inputs in, Outputs out, Scratch& scratch) const;
  AxisMap map_axes(Operands in) const;
  bool permute(const Permutation& perm) { return move_axis(axis, perm); }
};

// Inputs: x, and indices of the same rank. Each index replaces its own position along `axis`.
struct GatherElements {
  static constexpr Signature kSignature{.name = "GatherElements", .required_inputs = 2};
  static constexpr Traits kTraits{Role::kMoves, Reach::kAnywhere, Precision::kFollows, Effect::kSmall};
  int64_t axis = 0;

  void attributes(Fields& field);
  void infer(Operands in, Results out) const;
  void run(Inputs in, Outputs out, Scratch& scratch) const;
};

// Inputs: x, indices. Each row of indices names a slice of x, by the axes that follow the batch axes.
struct GatherND {
  static constexpr Signature kSignature{.name = "GatherND", .required_inputs = 2};
  static constexpr Traits kTraits{Role::kMoves, Reach::kAnywhere, Precision::kFollows, Effect::kSmall};
  int64_t batch_dims = 0;

  void attributes(Fields& field);
  void infer(Operands in, Results out) const;
  void run(Inputs in, Outputs out, Scratch& scratch) const;
};

}  // namespace onnxplan::ops
