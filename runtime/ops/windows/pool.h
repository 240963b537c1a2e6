#pragma once

#include "runtime/ops/windows/window.h"

namespace onnxplan::ops {

// Sums up each window of each channel. Global pooling is a Reduce.
// Max pooling may have a second output: where each maximum lies in the channels-first input.
struct Pool {
  enum class Kind : uint8_t { kMax, kAverage, kLp };

  static constexpr Signature kSignature{.name = "Pool", .max_outputs = 2};
  static constexpr Traits kTraits{Role::kArithmetic, Reach::kMapped, Precision::kFollows, Effect::kSmall};
  Kind kind = Kind::kMax;
  std::vector<int64_t> kernel;
  Window window;
  bool ceil_mode = false;
  bool count_include_pad = false;  // Declared pads count in an average; the overhang of ceil_mode never does.
  bool column_major_indices = false;
  int64_t p = 2;
  Layout layout = Layout::kChannelsFirst;

  void attributes(Fields& field);
  std::string_view label() const;
  void infer(Operands in, Results out) const;
  void run(Inputs in, Outputs out, Scratch& scratch) const;
  AxisMap map_axes(Operands in) const;

  WindowGeometry geometry(const Extents& x) const;
};

}  // namespace onnxplan::ops
