#pragma once

#include "runtime/ops/op.h"

namespace onnxplan::ops {

// The determinant of each matrix in the last two axes.
struct Det {
  static constexpr Signature kSignature{.name = "Det"};
  static constexpr Traits kTraits{Role::kArithmetic, Reach::kAnywhere, Precision::kFull, Effect::kSmall};

  void infer(Operands in, Results out) const;
  void run(Inputs in, Outputs out, Scratch& scratch) const;
};

}  // namespace onnxplan::ops
