#pragma once

#include "runtime/ops/op.h"

namespace onnxplan::ops {

// Output axis i is input axis perm[i]. An empty list reverses the axes.
struct Transpose {
  static constexpr Signature kSignature{.name = "Transpose"};
  static constexpr Traits kTraits{Role::kMoves, Reach::kMapped, Precision::kFollows, Effect::kSmall};
  std::vector<int64_t> perm;

  void attributes(Fields& field);
  void infer(Operands in, Results out) const;
  void run(Inputs in, Outputs out, Scratch& scratch) const;
  AxisMap map_axes(Operands in) const;

  // `perm`, spelled out and checked.
  PerAxis<int64_t> permutation(size_t rank) const;
};

// Inputs: x, shape. Broadcasts both ways.
struct Expand {
  static constexpr Signature kSignature{.name = "Expand", .required_inputs = 2};
  static constexpr Traits kTraits{Role::kMoves, Reach::kAnywhere, Precision::kFollows, Effect::kSmall};

  void infer(Operands in, Results out) const;
  void run(Inputs in, Outputs out, Scratch& scratch) const;
};

}  // namespace onnxplan::ops
