#pragma once

#include "runtime/ops/op.h"

namespace onnxplan::ops {

// Inputs: boxes of [batch, boxes, 4], scores of [batch, classes, boxes], and optionally the most boxes to
// keep of a class, the overlap above which a box is dropped, and the score that it must exceed. The output
// has a row of (image, class, box) for each that is kept, the best of a class first.
struct NonMaxSuppression {
  static constexpr Signature kSignature{.name = "NonMaxSuppression", .required_inputs = 2, .max_inputs = 5};
  static constexpr Traits kTraits{Role::kArithmetic, Reach::kAnywhere, Precision::kFull, Effect::kShifts};
  bool centre_and_size = false;  // Otherwise a box is two opposite corners.

  void attributes(Fields& field);
  void infer(Operands in, Results out) const;
  void run(Inputs in, SizedOutputs& out, Scratch& scratch) const;
};

}  // namespace onnxplan::ops
