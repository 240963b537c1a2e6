#pragma once

#include "runtime/ops/op.h"

namespace onnxplan::ops {

// (x - mean) / sqrt(variance + epsilon) * scale + bias, over `axis` and all later axes together.
// Inputs: x, and optionally scale and bias, which have its type and broadcast to its shape.
// Further outputs, in f32: the mean, and the reciprocal of the root.
struct LayerNorm {
  static constexpr Signature kSignature{.name = "LayerNormalization", .max_inputs = 3, .max_outputs = 3};
  static constexpr Traits kTraits{Role::kArithmetic, Reach::kAnywhere, Precision::kNormalizes,
                                  Effect::kSmall};
  int64_t axis = -1;
  float epsilon = 1e-5F;
  bool rms = false;  // Takes the mean to be 0.

  void attributes(Fields& field);
  std::string_view label() const;
  void infer(Operands in, Results out) const;
  void run(Inputs in, Outputs out, Scratch& scratch) const;
};

}  // namespace onnxplan::ops
