#pragma once

#include "runtime/ops/op.h"

namespace onnxplan::ops {

// Inputs: x, pads (all the beginnings, then all the ends; negative ones crop), and optionally the value and
// the axes.
struct Pad {
  enum class Mode : uint8_t { kConstant, kReflect, kEdge, kWrap };

  static constexpr Signature kSignature{.name = "Pad", .required_inputs = 2, .max_inputs = 4};
  static constexpr Traits kTraits{Role::kAssembles, Reach::kMapped, Precision::kFollows, Effect::kSmall};
  Mode mode = Mode::kConstant;

  void attributes(Fields& field);
  void infer(Operands in, Results out) const;
  void run(Inputs in, Outputs out, Scratch& scratch) const;
  AxisMap map_axes(Operands in) const;

  // The padding of every axis. `axes` is null if that input is left out.
  struct Margin {
    int64_t before = 0;
    int64_t after = 0;
  };
  static PerAxis<Margin> margins(size_t rank, const Tensor& pads, const Tensor* axes);
};

}  // namespace onnxplan::ops
