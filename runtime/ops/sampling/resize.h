#pragma once

#include "runtime/ops/sampling/stencil.h"

namespace onnxplan::ops {

// Inputs: x, an optional region of interest, and either scales or sizes. An empty input counts as left out.
struct Resize {
  enum Input : uint8_t { kX, kRegion, kScales, kSizes };
  enum class Mode : uint8_t { kNearest, kLinear, kCubic };
  enum class Transform : uint8_t {
    kHalfPixel,
    kHalfPixelSymmetric,
    kPytorchHalfPixel,
    kAlignCorners,
    kAsymmetric,
    kHalfPixelForNearest,
    kCrop,
  };
  // kInward rounds down when enlarging and up when shrinking, as opset 10 did.
  enum class Rounding : uint8_t { kHalfDown, kHalfUp, kFloor, kCeil, kInward };
  enum class Aspect : uint8_t { kStretch, kNotLarger, kNotSmaller };

  static constexpr Signature kSignature{.name = "Resize", .max_inputs = 4, .half_inputs = 1};
  static constexpr Traits kTraits{Role::kArithmetic, Reach::kMapped, Precision::kFollows, Effect::kVaries};
  Mode mode = Mode::kNearest;
  Transform transform = Transform::kHalfPixel;
  Rounding rounding = Rounding::kHalfDown;
  Aspect aspect = Aspect::kStretch;
  std::vector<int64_t> axes;
  bool antialias = false;
  bool exclude_outside = false;
  float cubic_slope = -0.75F;
  float extrapolation = 0;
  // Of x and the output only. `axes` and the other inputs count axes channels-first in either layout, so a
  // change of layout sets this and nothing else.
  Layout layout = Layout::kChannelsFirst;

  void attributes(Fields& field);
  void infer(Operands in, Results out) const;
  void run(Inputs in, Outputs out, Scratch& scratch) const;
  AxisMap map_axes(Operands in) const {
    return {PerAxis<AxisMap::Axis>(in[0].rank(), {AxisMap::Use::kWhole})};
  }
  bool permute(const Permutation& perm) { return move_channels_last(layout, perm); }
  Effect effect(size_t operand) const { return operand > 0 ? Effect::kShifts : Effect::kSmall; }

  struct Axis {
    int64_t input = 1;
    int64_t output = 1;
    float scale = 1;
    float region_start = 0;
    float region_end = 1;

    bool changes() const { return input != output || scale != 1 || region_start != 0 || region_end != 1; }
  };
  // In the order of x's own axes. Only x's extents are read, not its elements.
  PerAxis<Axis> geometry(Inputs in) const;

  // Fills a table of [output][tap_count]. An output's taps ascend, and span at most that many elements. Those
  // of an output that takes the extrapolation value all have the index kOutside.
  static constexpr int64_t kOutside = -1;
  size_t tap_count(const Axis& axis) const;
  void fill_taps(const Axis& axis, std::span<Tap> table) const;
};

}  // namespace onnxplan::ops
