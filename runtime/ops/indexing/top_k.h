#pragma once

#include "runtime/ops/op.h"

// Both take NaN for the largest number.
namespace onnxplan::ops {

// Inputs: x, k. Outputs: the k largest or smallest along `axis`, best first, and their indices. Of equal
// elements the earlier comes first.
struct TopK {
  static constexpr Signature kSignature{.name = "TopK", .required_inputs = 2, .min_outputs = 2};
  static constexpr Traits kTraits{Role::kArithmetic, Reach::kAnywhere, Precision::kFull, Effect::kRanks};
  int64_t axis = -1;
  bool largest = true;

  void attributes(Fields& field);
  void infer(Operands in, Results out) const;
  void run(Inputs in, Outputs out, Scratch& scratch) const;
};

// The index of the largest or smallest element along `axis`.
struct ArgExtreme {
  static constexpr Signature kSignature{.name = "ArgExtreme"};
  static constexpr Traits kTraits{Role::kArithmetic, Reach::kAnywhere, Precision::kFull, Effect::kRanks};
  bool largest = true;
  int64_t axis = 0;
  bool keep_dims = true;
  bool last_of_equals = false;

  void attributes(Fields& field);
  std::string_view label() const { return largest ? "ArgMax" : "ArgMin"; }
  void infer(Operands in, Results out) const;
  void run(Inputs in, Outputs out, Scratch& scratch) const;
};

}  // namespace onnxplan::ops
