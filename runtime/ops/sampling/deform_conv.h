#pragma once

#include "runtime/ops/windows/window.h"

namespace onnxplan::ops {

// A convolution whose every tap is moved by an offset, and optionally scaled by a mask. Inputs: x, weights,
// offsets of [batch, offset groups * taps * axes, spatial...], bias, and mask of [batch, offset groups *
// taps, spatial...].
struct DeformConv {
  static constexpr Signature kSignature{.name = "DeformConv", .required_inputs = 3, .max_inputs = 5};
  static constexpr Traits kTraits{Role::kArithmetic, Reach::kAnywhere, Precision::kFull, Effect::kVaries};
  Window window;
  int64_t groups = 1;
  int64_t offset_groups = 1;

  void attributes(Fields& field);
  void infer(Operands in, Results out) const;
  void run(Inputs in, Outputs out, Scratch& scratch) const;
  Effect effect(size_t operand) const { return operand == 2 ? Effect::kShifts : Effect::kSmall; }
};

}  // namespace onnxplan::ops
