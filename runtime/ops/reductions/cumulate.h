#pragma once

#include "runtime/ops/op.h"

namespace onnxplan::ops {

// Inputs: x, axis. The running sum or product along it.
struct Cumulate {
  static constexpr Signature kSignature{.name = "Cumulate", .required_inputs = 2};
  static constexpr Traits kTraits{Role::kArithmetic, Reach::kAnywhere, Precision::kFull, Effect::kSmall};
  bool multiplies = false;
  bool exclusive = false;  // An element is left out of its own total.
  bool reverse = false;
  bool in_logarithms = false;  // The elements and the sums are the logarithms of what is added.

  void attributes(Fields& field);
  std::string_view label() const {
    return in_logarithms ? "LogCumSumExp" : multiplies ? "CumProd" : "CumSum";
  }
  void infer(Operands in, Results out) const;
  void run(Inputs in, Outputs out, Scratch& scratch) const;
};

}  // namespace onnxplan::ops
