#pragma once

#include "kernels/binary_function.h"
#include "runtime/ops/integer/requantization.h"

// The integer operators that work element by element.
//
// Data movement needs none of its own: the plain operators keep their input's quantization, and so do max
// pooling and nearest resizing. A Concat of differing scales is a Requantize of each part, straight into its
// place in the whole.
namespace onnxplan::ops {

// From f32: output.round(x / sy). This is a true division, as in ONNX.
struct FromFloat {
  static constexpr Signature kSignature{.name = "FromFloat"};
  static constexpr Traits kTraits{Role::kArithmetic, Reach::kElements, Precision::kFull, Effect::kRounds};
  IntegerOutput output;

  void attributes(Fields& field) { output.attributes(field); }
  void infer(Operands in, Results out) const;
  void run(Inputs in, Outputs out, Scratch& scratch) const;
};

// To f32: float(x - zx) * sx. Here x may also be i32, and may be quantized per channel.
struct ToFloat {
  static constexpr Signature kSignature{.name = "ToFloat"};
  static constexpr Traits kTraits{Role::kArithmetic, Reach::kElements, Precision::kFull, Effect::kSmall};

  void infer(Operands in, Results out) const;
  void run(Inputs in, Outputs out, Scratch& scratch) const;
};

// output.requantize(x - zx, output.multiplier(sx)).
struct Requantize {
  static constexpr Signature kSignature{.name = "Requantize"};
  static constexpr Traits kTraits{Role::kArithmetic, Reach::kElements, Precision::kFull, Effect::kSmall};
  IntegerOutput output;

  void attributes(Fields& field) { output.attributes(field); }
  void infer(Operands in, Results out) const;
  void run(Inputs in, Outputs out, Scratch& scratch) const;
};

// The same bytes with another meaning. It gives a quantization to bytes that come from outside.
struct Reinterpret {
  static constexpr Signature kSignature{.name = "Reinterpret"};
  static constexpr Traits kTraits{Role::kReinterprets, Reach::kAnywhere, Precision::kFull, Effect::kSmall};
  float scale = 1;
  int64_t zero_point = 0;

  void attributes(Fields& field);
  void infer(Operands in, Results out) const;
  void run(Inputs in, Outputs out, Scratch& scratch) const;
};

// Any function of a byte: table[x], with x's bits read as unsigned even if it is i8. Inputs: x, and a table
// of 256 bytes, whose element type and quantization the output takes.
struct Lookup {
  static constexpr Signature kSignature{.name = "Lookup", .required_inputs = 2};
  static constexpr Traits kTraits{Role::kArithmetic, Reach::kMapped, Precision::kFull, Effect::kSmall};

  void infer(Operands in, Results out) const;
  void run(Inputs in, Outputs out, Scratch& scratch) const;
  AxisMap map_axes(Operands in) const { return AxisMap::apart(in[0].rank()); }
};

// Add, Sub or Mul of a and b, with broadcasting: output.requantize(sum, terms.multiplier), where
//
//   Add, Sub   sum = (a - za) * terms.a + (b - zb) * terms.b
//   Mul        sum = (a - za) * (b - zb)
struct IntegerBinary {
  static constexpr Signature kSignature{.name = "IntegerBinary", .required_inputs = 2};
  static constexpr Traits kTraits{Role::kArithmetic, Reach::kElements, Precision::kFull, Effect::kSmall};
  kernels::BinaryFunction function = kernels::BinaryFunction::kAdd;
  IntegerOutput output;

  void attributes(Fields& field);
  std::string_view label() const;
  void infer(Operands in, Results out) const;
  void run(Inputs in, Outputs out, Scratch& scratch) const;

  // The coarser side of a sum weighs 2^20 and the other in proportion, so no sum passes 2^30.
  struct Terms {
    int32_t a = 1;
    int32_t b = 1;  // Negative for Sub.
    float multiplier = 1;
  };
  Terms terms(float a_scale, float b_scale) const;
};

}  // namespace onnxplan::ops
