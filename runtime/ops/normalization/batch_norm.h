#pragma once

#include "runtime/ops/windows/window.h"

namespace onnxplan::ops {

// (x - mean) / sqrt(variance + epsilon) * scale + bias. Inputs: x, then scale, bias, mean and variance, each
// [channels] and of any float type.
struct BatchNorm {
  static constexpr Signature kSignature{.name = "BatchNormalization", .required_inputs = 5};
  static constexpr Traits kTraits{Role::kArithmetic, Reach::kMapped, Precision::kRescales, Effect::kSmall};
  float epsilon = 1e-5F;
  Layout layout = Layout::kChannelsFirst;

  void attributes(Fields& field);
  void infer(Operands in, Results out) const;
  void run(Inputs in, Outputs out, Scratch& scratch) const;
  AxisMap map_axes(Operands in) const { return image_axes(in[0].rank()); }
  bool permute(const Permutation& perm) { return move_channels_last(layout, perm); }
};

}  // namespace onnxplan::ops
