#pragma once

#include "runtime/ops/op.h"

namespace onnxplan::ops {

// Multiplies each row by the matrices that it chooses, as a mixture of experts does. The rows are
// [rows, depth], the matrices [groups, depth, columns], the choices [rows, picks] and the result
// [rows, picks, columns].
struct GroupedMatMul {
  enum Input : uint8_t { kRows, kMatrices, kChoices };

  static constexpr Signature kSignature{.name = "GroupedMatMul", .required_inputs = 3};
  static constexpr Traits kTraits{Role::kArithmetic, Reach::kAnywhere, Precision::kFull, Effect::kSmall};
  bool rhs_transposed = false;  // The matrices are [groups, columns, depth].

  void attributes(Fields& field);
  void infer(Operands in, Results out) const;
  void run(Inputs in, Outputs out, Scratch& scratch) const;
};

// The positions in `choices`, sorted by the group that they choose.
struct SortedChoices {
  // Fails if one names no group.
  SortedChoices(const Tensor& choices, int64_t groups, Scratch& scratch);

  std::span<size_t> positions;
  std::span<size_t> starts;  // Of each group's positions, and then their end.
};

}  // namespace onnxplan::ops
