#pragma once

#include "runtime/ops/op.h"

namespace onnxplan::ops {

struct Concat {
  static constexpr Signature kSignature{.name = "Concat", .max_inputs = kAnyNumber};
  int64_t axis = 0;

  void attributes(Fields& field);
  void infer(Operands in, Results out) const;
  void run(Inputs in, Outputs out, Scratch& scratch) const;
};

// Inputs: x, and optionally the parts' lengths; without them all are equal, but for a shorter last.
struct Split {
  static constexpr Signature kSignature{
      .name = "Split", .max_inputs = 2, .max_outputs = kAnyNumber, .role = Role::kMoves};
  int64_t axis = 0;

  void attributes(Fields& field);
  void infer(Operands in, Results out) const;
  void run(Inputs in, Outputs out, Scratch& scratch) const;
};

}  // namespace onnxplan::ops
