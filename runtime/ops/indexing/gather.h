#pragma once

#include "runtime/ops/op.h"

namespace onnxplan::ops {

// Inputs: x, indices. Picks whole slices along `axis`, whose place in the shape the indices' axes take.
struct Gather {
  static constexpr Signature kSignature{.name = "Gather", .required_inputs = 2, .role = Role::kMoves};
  int64_t axis = 0;

  void attributes(Fields& field);
  void infer(Operands in, Results out) const;
  void run(Inputs in, Outputs out, Scratch& scratch) const;
};

}  // namespace onnxplan::ops
