#pragma once

#include "runtime/ops/op.h"

namespace onnxplan::ops {

// Inputs: x, and optionally the axes. With no axes, `when_no_axes` decides which are meant.
struct Reduce {
  enum class Kind : uint8_t { kSum, kMean, kMax, kMin, kProd, kL1, kL2, kSumSquare, kLogSum, kLogSumExp };
  enum class Axes : uint8_t { kAll, kNone, kSpatial };  // Spatial: all but the first two.

  static constexpr Signature kSignature{.name = "Reduce", .max_inputs = 2};
  static constexpr Traits kTraits{Role::kArithmetic, Reach::kMapped, Precision::kFollows, Effect::kVaries};
  Kind kind = Kind::kSum;
  bool keep_dims = true;
  Axes when_no_axes = Axes::kAll;

  void attributes(Fields& field);
  std::string_view label() const;
  void infer(Operands in, Results out) const;
  void run(Inputs in, Outputs out, Scratch& scratch) const;
  AxisMap map_axes(Operands in) const;
  Effect effect(size_t /*operand*/) const { return kind == Kind::kLogSum ? Effect::kSteep : Effect::kSmall; }

  // For each axis, whether it is reduced. `axes` is null if that input is left out.
  PerAxis<bool> reduced_axes(size_t rank, const Tensor* axes) const;
};

}  // namespace onnxplan::ops
