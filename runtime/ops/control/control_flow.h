#pragma once

#include "runtime/ops/op.h"

// A body sees nothing but its inputs: the importer passes the outer values that it reads as further inputs,
// called captures. The outputs' types are the bodies', so the shape rules here only check the inputs.
namespace onnxplan::ops {

// Inputs: condition, captures. Bodies: then and else, each from all the captures to the outputs.
struct If {
  static constexpr Signature kSignature{.name = "If", .max_inputs = kAnyNumber, .max_outputs = kAnyNumber};
  static constexpr Traits kTraits{Role::kControlFlow, Reach::kAnywhere, Precision::kFull, Effect::kSmall};
  static constexpr size_t kFirstCapture = 1;

  void infer(Operands in, Results out) const;
};

// Inputs: trip count (optional), condition (optional), carried values, captures.
// Body: iteration, condition, carried values, captures -> condition, carried values, scanned values.
// Outputs: the carried values, then each scanned value stacked on a new first axis.
struct Loop {
  static constexpr Signature kSignature{
      .name = "Loop", .required_inputs = 0, .max_inputs = kAnyNumber, .max_outputs = kAnyNumber};
  static constexpr Traits kTraits{Role::kControlFlow, Reach::kAnywhere, Precision::kFull, Effect::kSmall};
  static constexpr size_t kFirstCarried = 2;
  int64_t carried = 0;

  void attributes(Fields& field);
  void infer(Operands in, Results out) const;
};

}  // namespace onnxplan::ops
