#pragma once

#include "runtime/ops/integer/requantization.h"
#include "runtime/ops/reductions/reduce.h"
#include "runtime/ops/sampling/resize.h"
#include "runtime/ops/windows/pool.h"

// The integer operators whose every result draws on several elements of one input.
namespace onnxplan::ops {

// output.requantize(sum, output.multiplier(sx / float(count))), where sum adds x - zx over the taps that fall
// on the image, and count is the product of every axis's divisor(), or 1 if that is 0.
struct IntegerAveragePool {
  static constexpr Signature kSignature{.name = "IntegerAveragePool"};
  static constexpr Traits kTraits{Role::kArithmetic, Reach::kMapped, Precision::kFull, Effect::kSmall};
  Pool form{.kind = Pool::Kind::kAverage};
  IntegerOutput output;

  void attributes(Fields& field);
  void infer(Operands in, Results out) const;
  void run(Inputs in, Outputs out, Scratch& scratch) const;
  AxisMap map_axes(Operands in) const { return form.map_axes(in); }

  // How many taps count along one axis, at one output position.
  int64_t divisor(const WindowAxis& axis, int64_t position) const;
};

// Global average pooling, or a mean over any axes, with Reduce's inputs. The arithmetic is that of
// IntegerAveragePool, and count is the number of elements in each mean.
struct IntegerMean {
  static constexpr Signature kSignature{.name = "IntegerMean", .max_inputs = 2};
  static constexpr Traits kTraits{Role::kArithmetic, Reach::kMapped, Precision::kFull, Effect::kSmall};
  Reduce form{.kind = Reduce::Kind::kMean};
  IntegerOutput output;

  void attributes(Fields& field);
  void infer(Operands in, Results out) const;
  void run(Inputs in, Outputs out, Scratch& scratch) const;
  AxisMap map_axes(Operands in) const { return form.map_axes(in); }
};

// Linear resizing with no antialiasing or cropping, with Resize's inputs. Along each axis that changes, an
// output has form.fill_taps()'s two taps: the second weighs second_weight(), and the first kWhole less that.
// The sum of x - zx times its weights is exact, and fits 32 bits if two axes change. The result is
// output.round(float(sum) / kWhole^axes * output.multiplier(sx)), where the division is exact too.
struct IntegerResize {
  static constexpr int32_t kWhole = 1 << 11;

  static constexpr Signature kSignature{.name = "IntegerResize", .max_inputs = 4};
  static constexpr Traits kTraits{Role::kArithmetic, Reach::kAnywhere, Precision::kFull, Effect::kSmall};
  Resize form{.mode = Resize::Mode::kLinear};
  IntegerOutput output;

  void attributes(Fields& field);
  void infer(Operands in, Results out) const;
  void run(Inputs in, Outputs out, Scratch& scratch) const;

  static int32_t second_weight(const Tap& second);  // From 0 to kWhole.
};

// Inputs: x, and a table of 256 i32 powers that the compiler makes: table[d] is about exp(-d * sx) * 2^23.
// Along the axis, power = table[the largest x - x], and total adds the powers in 64 bits. The result is
// output.requantize(power, output.multiplier(1 / float(total))).
struct IntegerSoftmax {
  static constexpr Signature kSignature{.name = "IntegerSoftmax", .required_inputs = 2};
  static constexpr Traits kTraits{Role::kArithmetic, Reach::kAnywhere, Precision::kFull, Effect::kSmall};
  int64_t axis = -1;
  bool through_last_axis = false;  // As in Softmax.
  IntegerOutput output;

  void attributes(Fields& field);
  void infer(Operands in, Results out) const;
  void run(Inputs in, Outputs out, Scratch& scratch) const;
};

}  // namespace onnxplan::ops
