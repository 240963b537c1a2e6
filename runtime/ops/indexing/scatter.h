#pragma once

#include "runtime/ops/op.h"

namespace onnxplan::ops {

// How an update joins what is already there. Updates apply in order, so with kNone the last one wins.
// A mean counts the original element too, and rounds integers down.
enum class ScatterReduction : uint8_t { kNone, kAdd, kMul, kMax, kMin, kMean };

// Inputs: x, indices, updates. The reverse of GatherElements, into a copy of x.
struct ScatterElements {
  static constexpr Signature kSignature{.name = "ScatterElements", .required_inputs = 3};
  static constexpr Traits kTraits{Role::kArithmetic, Reach::kAnywhere, Precision::kFull, Effect::kSmall};
  int64_t axis = 0;
  ScatterReduction reduction = ScatterReduction::kNone;

  void attributes(Fields& field);
  void infer(Operands in, Results out) const;
  void run(Inputs in, Outputs out, Scratch& scratch) const;
};

// Inputs: x, indices, updates. The reverse of GatherND, into a copy of x.
struct ScatterND {
  static constexpr Signature kSignature{.name = "ScatterND", .required_inputs = 3};
  static constexpr Traits kTraits{Role::kArithmetic, Reach::kAnywhere, Precision::kFull, Effect::kSmall};
  ScatterReduction reduction = ScatterReduction::kNone;

  void attributes(Fields& field);
  void infer(Operands in, Results out) const;
  void run(Inputs in, Outputs out, Scratch& scratch) const;
};

// Inputs: cache, update, and optionally where along `axis` each item of the batch is written.
struct TensorScatter {
  enum class Mode : uint8_t { kLinear, kCircular };

  static constexpr Signature kSignature{.name = "TensorScatter", .required_inputs = 2, .max_inputs = 3};
  static constexpr Traits kTraits{Role::kArithmetic, Reach::kAnywhere, Precision::kFull, Effect::kSmall};
  int64_t axis = -2;
  Mode mode = Mode::kLinear;

  void attributes(Fields& field);
  void infer(Operands in, Results out) const;
  void run(Inputs in, Outputs out, Scratch& scratch) const;
};

}  // namespace onnxplan::ops
