#pragma once

#include "runtime/ops/op.h"

namespace onnxplan::ops {

// Inputs: x, and a bias for its last axis, whose length is even. With a and b the two halves of x + bias
// along that axis, the output is a * gate(b).
struct SplitGate {
  static constexpr Signature kSignature{.name = "SplitGate", .required_inputs = 2};
  static constexpr Traits kTraits{Role::kArithmetic, Reach::kMapped, Precision::kFollows, Effect::kSmall};
  kernels::Activation gate;

  void attributes(Fields& field) { field.activation("gate", gate); }
  void infer(Operands in, Results out) const;
  void run(Inputs in, Outputs out, Scratch& scratch) const;
  AxisMap map_axes(Operands in) const { return AxisMap::along(-1, in[0].rank()); }
};

}  // namespace onnxplan::ops
