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

// Inputs: x, and indices of the same rank. Each index replaces its own position along `axis`.
struct GatherElements {
  static constexpr Signature kSignature{.name = "GatherElements", .required_inputs = 2, .role = Role::kMoves};
  int64_t axis = 0;

  void attributes(Fields& field);
  void infer(Operands in, Results out) const;
  void run(Inputs in, Outputs out, Scratch& scratch) const;
};

// Inputs: x, indices. Each row of indices names a slice of x, by the axes that follow the batch axes.
struct GatherND {
  static constexpr Signature kSignature{.name = "GatherND", .required_inputs = 2, .role = Role::kMoves};
  int64_t batch_dims = 0;

  void attributes(Fields& field);
  void infer(Operands in, Results out) const;
  void run(Inputs in, Outputs out, Scratch& scratch) const;
};

}  // namespace onnxplan::ops
