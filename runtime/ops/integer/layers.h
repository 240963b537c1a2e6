#pragma once

#include "runtime/ops/integer/requantization.h"
#include "runtime/ops/products/matmul.h"
#include "runtime/ops/windows/conv.h"

// The integer products. For output channel c:
//
//   sum  = bias[c] + the sum of (x - zx) * (w - zw[c]), exactly
//   unit = sx * sw[c]
//
// and by the output's element type:
//
//   u8, i8   output.requantize(sum, output.multiplier(unit))
//   i32      the low 32 bits of sum, as ONNX's MatMulInteger has it
//   f32      float(sum) * unit, and then + bias[c] if the bias is f32
//
// Weights are u8 or i8, [outputs, inputs / groups, kernel...], quantized per tensor or per channel. The
// optional bias is [outputs]: i32, whose own quantization is not read, or f32 if the output is.
namespace onnxplan::ops {

// The inputs after kActivations, kWeights and kBias. They serve activations that are quantized during the
// run: each is one element, of x's type and of f32, and replaces what x's type says.
enum DynamicInput : uint8_t { kRunTimeZeroPoint = 3, kRunTimeScale };

constexpr Signature integer_layer_signature(std::string_view name) {
  return {.name = name, .required_inputs = 2, .max_inputs = 5, .has_weights = true};
}

inline AxisMap without_addend(const AxisMap& map) { return {map.axes}; }

// Padding holds padding_byte(zx), which counts like any other x.
struct IntegerConv {
  static constexpr Signature kSignature = integer_layer_signature("IntegerConv");
  static constexpr Traits kTraits{Role::kArithmetic, Reach::kMapped, Precision::kFull, Effect::kSmall};
  Conv form;  // The window, groups and layout. It has no activation.
  IntegerOutput output;

  void attributes(Fields& field);
  void infer(Operands in, Results out) const;
  void run(Inputs in, Outputs out, Scratch& scratch) const;
  AxisMap map_axes(Operands in) const { return without_addend(form.map_axes(in)); }
};

// Here padding_byte(zx) takes the place of zx throughout, so a tap that meets no input adds nothing, whether
// a kernel skips it or reads padding.
struct IntegerConvTranspose {
  static constexpr Signature kSignature = integer_layer_signature("IntegerConvTranspose");
  static constexpr Traits kTraits{Role::kArithmetic, Reach::kMapped, Precision::kFull, Effect::kSmall};
  ConvTranspose form;
  IntegerOutput output;

  void attributes(Fields& field);
  void infer(Operands in, Results out) const;
  void run(Inputs in, Outputs out, Scratch& scratch) const;
  AxisMap map_axes(Operands in) const { return without_addend(form.map_axes(in)); }
};

struct IntegerLinear {
  static constexpr Signature kSignature = integer_layer_signature("IntegerLinear");
  static constexpr Traits kTraits{Role::kArithmetic, Reach::kAnywhere, Precision::kFull, Effect::kSmall};
  Linear form;
  IntegerOutput output;

  void attributes(Fields& field);
  void infer(Operands in, Results out) const;
  void run(Inputs in, Outputs out, Scratch& scratch) const;
};

// A product of two activations a and b, with no bias: unit = (sa * sb) * form.scale.
// The optional inputs are one element each, and replace the zero points in the types.
struct IntegerMatMul {
  enum Input : uint8_t { kLhs, kRhs, kLhsZeroPoint, kRhsZeroPoint };

  static constexpr Signature kSignature{.name = "IntegerMatMul", .required_inputs = 2, .max_inputs = 4};
  static constexpr Traits kTraits{Role::kArithmetic, Reach::kAnywhere, Precision::kFull, Effect::kSmall};
  MatMul form;
  IntegerOutput output;

  void attributes(Fields& field);
  void infer(Operands in, Results out) const;
  void run(Inputs in, Outputs out, Scratch& scratch) const;
};

}  // namespace onnxplan::ops
