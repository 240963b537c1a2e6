#pragma once

#include "runtime/ops/windows/window.h"

namespace onnxplan::ops {

// Local response normalization: x / (bias + alpha * the mean square of `size` neighbouring channels) ^ beta.
struct Lrn {
  static constexpr Signature kSignature{.name = "LRN"};
  static constexpr Traits kTraits{Role::kArithmetic, Reach::kMapped, Precision::kFull, Effect::kSmall};
  int64_t size = 0;
  float alpha = 1e-4F;
  float beta = 0.75F;
  float bias = 1;
  Layout layout = Layout::kChannelsFirst;

  void attributes(Fields& field);
  void infer(Operands in, Results out) const;
  void run(Inputs in, Outputs out, Scratch& scratch) const;
  AxisMap map_axes(Operands in) const { return image_axes(in[0].rank()); }
  bool permute(const Permutation& perm) { return move_channels_last(layout, perm); }

  int64_t channels_before() const { return (size - 1) / 2; }
  int64_t channels_after() const { return size / 2; }
};

}  // namespace onnxplan::ops
