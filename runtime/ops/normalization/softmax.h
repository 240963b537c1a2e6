#pragma once

#include "runtime/ops/op.h"

namespace onnxplan::ops {

struct Softmax {
  enum class Kind : uint8_t { kSoftmax, kLogSoftmax, kHardmax };

  static constexpr Signature kSignature{.name = "Softmax"};
  static constexpr Traits kTraits{Role::kArithmetic, Reach::kMapped, Precision::kBounds, Effect::kVaries};
  Kind kind = Kind::kSoftmax;
  int64_t axis = -1;
  bool through_last_axis = false;  // Normalizes over `axis` and all later ones together.

  void attributes(Fields& field);
  std::string_view label() const;
  void infer(Operands in, Results out) const;
  void run(Inputs in, Outputs out, Scratch& scratch) const;
  AxisMap map_axes(Operands in) const;
  bool permute(const Permutation& perm);
  Effect effect(size_t /*operand*/) const { return kind == Kind::kHardmax ? Effect::kRanks : Effect::kSmall; }
};

}  // namespace onnxplan::ops
