#pragma once

#include "runtime/ops/op.h"

namespace onnxplan::ops {

// Counts known n-grams in rows of integer tokens: [..., tokens] becomes f32 [..., largest column + 1].
struct NgramCounts {
  static constexpr Signature kSignature{.name = "NgramCounts"};
  static constexpr Traits kTraits{Role::kArithmetic, Reach::kAnywhere, Precision::kFull, Effect::kSmall};
  std::vector<int64_t> pool;     // The tokens of all 1-grams, then of all 2-grams, and so on.
  std::vector<int64_t> starts;   // Where each of those groups starts.
  std::vector<int64_t> columns;  // Where each n-gram is counted.
  int64_t min_length = 1;        // Shorter and longer n-grams are not counted.
  int64_t max_length = 1;
  int64_t max_skip = 0;  // How many tokens may lie between neighbours, equally many for all of them.

  void attributes(Fields& field);
  void infer(Operands in, Results out) const;
  void run(Inputs in, Outputs out, Scratch& scratch) const;
};

}  // namespace onnxplan::ops
