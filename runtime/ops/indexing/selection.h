#pragma once

#include "runtime/ops/op.h"

// Operators whose data decides how much they give.
namespace onnxplan::ops {

// The indices of the elements that are not zero, as [rank, count].
struct NonZero {
  static constexpr Signature kSignature{.name = "NonZero"};
  static constexpr Traits kTraits{Role::kArithmetic, Reach::kAnywhere, Precision::kFull, Effect::kDecides};

  void infer(Operands in, Results out) const;
  void run(Inputs in, SizedOutputs& out, Scratch& scratch) const;
};

// Inputs: x, and a list of conditions. Keeps the slices along `axis` that have a true one.
struct Compress {
  static constexpr Signature kSignature{.name = "Compress", .required_inputs = 2};
  static constexpr Traits kTraits{Role::kArithmetic, Reach::kAnywhere, Precision::kFull, Effect::kSmall};
  int64_t axis = 0;

  void attributes(Fields& field);
  void infer(Operands in, Results out) const;
  void run(Inputs in, SizedOutputs& out, Scratch& scratch) const;
};

// Outputs: the distinct slices along `axis`, and optionally where each first occurs, which of them each slice
// of the input is, and how often each occurs. Unless `sorted`, they come in the order of their first places.
struct Unique {
  static constexpr Signature kSignature{.name = "Unique", .max_outputs = 4};
  static constexpr Traits kTraits{Role::kArithmetic, Reach::kAnywhere, Precision::kFull, Effect::kDecides};
  int64_t axis = 0;
  bool sorted = true;

  void attributes(Fields& field);
  void infer(Operands in, Results out) const;
  void run(Inputs in, SizedOutputs& out, Scratch& scratch) const;
};

}  // namespace onnxplan::ops
