#pragma once

#include "runtime/ops/windows/window.h"

namespace onnxplan::ops {

// Conv, ConvTranspose and Linear share their inputs and compute activation(x * weights + bias + residual).
// Weights are [outputs, inputs / groups, kernel...] in either layout. The optional bias is [outputs], and the
// optional residual has the output's shape.
enum WeightedInput : uint8_t { kActivations, kWeights, kBias, kResidual };

constexpr Signature weighted_signature(std::string_view name) {
  return {.name = name, .required_inputs = 2, .max_inputs = 4, .has_weights = true};
}

struct Conv {
  static constexpr Signature kSignature = weighted_signature("Conv");
  static constexpr Traits kTraits{Role::kArithmetic, Reach::kMapped, Precision::kLayer, Effect::kSmall};
  Window window;
  int64_t groups = 1;
  Layout layout = Layout::kChannelsFirst;
  kernels::Activation activation;

  void attributes(Fields& field);
  void infer(Operands in, Results out) const;
  void run(Inputs in, Outputs out, Scratch& scratch) const;
  AxisMap map_axes(Operands in) const;

  WindowGeometry geometry(const Extents& x, const Extents& weights) const;
};

// Unlike ONNX's, its weights too start with the output channel; the kernel is not flipped.
struct ConvTranspose {
  static constexpr Signature kSignature = weighted_signature("ConvTranspose");
  static constexpr Traits kTraits{Role::kArithmetic, Reach::kMapped, Precision::kLayer, Effect::kSmall};
  Window window;
  std::vector<int64_t> output_padding;
  std::vector<int64_t> output_shape;  // Spatial. If given, it decides the pads.
  int64_t groups = 1;
  Layout layout = Layout::kChannelsFirst;
  kernels::Activation activation;

  void attributes(Fields& field);
  void infer(Operands in, Results out) const;
  void run(Inputs in, Outputs out, Scratch& scratch) const;
  AxisMap map_axes(Operands in) const;

  WindowGeometry geometry(const Extents& x, const Extents& weights) const;
};

// A fully connected layer: [..., inputs] becomes [..., outputs].
struct Linear {
  static constexpr Signature kSignature = weighted_signature("Linear");
  static constexpr Traits kTraits{Role::kArithmetic, Reach::kAnywhere, Precision::kLayer, Effect::kSmall};
  kernels::Activation activation;

  void attributes(Fields& field);
  void infer(Operands in, Results out) const;
  void run(Inputs in, Outputs out, Scratch& scratch) const;
};

}  // namespace onnxplan::ops
