#pragma once

#include "runtime/ops/windows/window.h"

// Operators that spread windows back over an image.
namespace onnxplan::ops {

// Sums blocks into an image. Inputs: [batch, channels * taps, blocks], the image's spatial sizes, the
// block's.
struct Col2Im {
  static constexpr Signature kSignature{.name = "Col2Im", .required_inputs = 3};
  static constexpr Traits kTraits{Role::kArithmetic, Reach::kAnywhere, Precision::kFull, Effect::kSmall};
  Window window;

  void attributes(Fields& field);
  void infer(Operands in, Results out) const;
  void run(Inputs in, Outputs out, Scratch& scratch) const;
};

// Puts maxima back among zeros. Inputs: x, where each goes in the flattened output, and optionally its shape.
struct MaxUnpool {
  static constexpr Signature kSignature{.name = "MaxUnpool", .required_inputs = 2, .max_inputs = 3};
  static constexpr Traits kTraits{Role::kArithmetic, Reach::kAnywhere, Precision::kFull, Effect::kSmall};
  std::vector<int64_t> kernel;
  Window window;

  void attributes(Fields& field);
  void infer(Operands in, Results out) const;
  void run(Inputs in, Outputs out, Scratch& scratch) const;
};

}  // namespace onnxplan::ops
