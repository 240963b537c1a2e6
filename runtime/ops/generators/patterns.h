#pragma once

#include "runtime/ops/op.h"

namespace onnxplan::ops {

// Inputs: start, limit, delta. The numbers from start on, delta apart, that stop short of limit.
struct Range {
  static constexpr Signature kSignature{.name = "Range", .required_inputs = 3};
  static constexpr Traits kTraits{Role::kArithmetic, Reach::kAnywhere, Precision::kFull, Effect::kShifts};

  void infer(Operands in, Results out) const;
  void run(Inputs in, Outputs out, Scratch& scratch) const;
};

// Inputs: indices, depth, and the values [off, on]. Adds an axis of that depth, which is all off for an index
// that is out of range.
struct OneHot {
  static constexpr Signature kSignature{.name = "OneHot", .required_inputs = 3};
  static constexpr Traits kTraits{Role::kArithmetic, Reach::kAnywhere, Precision::kFull, Effect::kShifts};
  int64_t axis = -1;
  bool counts_from_end = true;  // Otherwise a negative index is out of range.

  void attributes(Fields& field);
  void infer(Operands in, Results out) const;
  void run(Inputs in, Outputs out, Scratch& scratch) const;
};

}  // namespace onnxplan::ops
