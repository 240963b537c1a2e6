#pragma once

#include "runtime/ops/op.h"

namespace onnxplan::ops {

// Output axis i is input axis perm[i]. An empty list reverses the axes.
struct Transpose {
  static constexpr Signature kSignature{.name = "Transpose", .role = Role::kMoves};
  std::vector<int64_t> perm;

  void attributes(Fields& field);
  void infer(Operands in, Results out) const;
  void run(Inputs in, Outputs out, Scratch& scratch) const;

  // `perm`, spelled out and checked.
  PerAxis<int64_t> permutation(size_t rank) const;
};

// Inputs: x, shape. Broadcasts both ways.
struct Expand {
  static constexpr Signature kSignature{.name = "Expand", .required_inputs = 2, .role = Role::kMoves};

  void infer(Operands in, Results out) const;
  void run(Inputs in, Outputs out, Scratch& scratch) const;
};

}  // namespace onnxplan::ops
