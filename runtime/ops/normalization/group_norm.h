#pragma once

#include "runtime/ops/windows/window.h"

namespace onnxplan::ops {

// Normalizes each group of channels in each image. Inputs: x, then scale and bias, each [channels].
struct GroupNorm {
  static constexpr Signature kSignature{.name = "GroupNormalization", .required_inputs = 3};
  static constexpr Traits kTraits{Role::kArithmetic, Reach::kMapped, Precision::kNormalizes, Effect::kSmall};
  int64_t groups = 0;  // 0 makes each channel a group, which is instance normalization.
  float epsilon = 1e-5F;
  Layout layout = Layout::kChannelsFirst;

  void attributes(Fields& field);
  std::string_view label() const;
  void infer(Operands in, Results out) const;
  void run(Inputs in, Outputs out, Scratch& scratch) const;
  AxisMap map_axes(Operands in) const { return image_axes(in[0].rank()); }
  bool permute(const Permutation& perm) { return move_channels_last(layout, perm); }

  int64_t group_size(int64_t channels) const { return groups == 0 ? 1 : channels / groups; }
};

}  // namespace onnxplan::ops
