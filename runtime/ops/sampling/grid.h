#pragma once

#include "runtime/ops/sampling/stencil.h"

// A grid is [batch, spatial..., axes]. It gives each point's coordinates from the last axis to the first,
// with -1 and 1 at the image's edges, or with `align_corners` at the centres of its outermost pixels.
namespace onnxplan::ops {

// Inputs: x, grid.
struct GridSample {
  enum class Mode : uint8_t { kLinear, kNearest, kCubic };
  enum class Padding : uint8_t { kZeros, kBorder, kReflection };

  static constexpr Signature kSignature{.name = "GridSample", .required_inputs = 2};
  static constexpr Traits kTraits{Role::kArithmetic, Reach::kAnywhere, Precision::kFull, Effect::kVaries};
  Mode mode = Mode::kLinear;
  Padding padding = Padding::kZeros;
  bool align_corners = false;

  void attributes(Fields& field);
  void infer(Operands in, Results out) const;
  void run(Inputs in, Outputs out, Scratch& scratch) const;
  Effect effect(size_t operand) const { return operand > 0 ? Effect::kShifts : Effect::kSmall; }

  // `point` has a coordinate for each of the image's spatial axes.
  void locate(const float* point, const Extents& spatial, Stencil& stencil) const;
};

// Inputs: matrices of [batch, axes, axes + 1], and the shape of the image that the grid is for.
struct AffineGrid {
  static constexpr Signature kSignature{.name = "AffineGrid", .required_inputs = 2};
  static constexpr Traits kTraits{Role::kArithmetic, Reach::kAnywhere, Precision::kFull, Effect::kSmall};
  bool align_corners = false;

  void attributes(Fields& field);
  void infer(Operands in, Results out) const;
  void run(Inputs in, Outputs out, Scratch& scratch) const;
};

}  // namespace onnxplan::ops
