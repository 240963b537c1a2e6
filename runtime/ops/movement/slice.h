#pragma once

#include "runtime/ops/op.h"

namespace onnxplan::ops {

// Inputs: x, starts, ends, and optionally axes and steps.
struct Slice {
  static constexpr Signature kSignature{.name = "Slice", .required_inputs = 3, .max_inputs = 5};
  static constexpr Traits kTraits{Role::kMoves, Reach::kMapped, Precision::kFollows, Effect::kSmall};

  void infer(Operands in, Results out) const;
  void run(Inputs in, Outputs out, Scratch& scratch) const;
  AxisMap map_axes(Operands in) const;

  // What is taken from each axis of x. Only x's extents are read, not its elements.
  struct Range {
    int64_t start = 0;
    int64_t step = 1;
    int64_t count = 0;
  };
  static PerAxis<Range> ranges(Inputs in);
};

}  // namespace onnxplan::ops
