#pragma once

#include "runtime/ops/op.h"

namespace onnxplan::ops {

// Inputs: x, shape. One entry may be -1; a 0 copies the input's size unless `allow_zero`.
struct Reshape {
  static constexpr Signature kSignature{.name = "Reshape", .required_inputs = 2};
  static constexpr Traits kTraits{Role::kReshapes, Reach::kAnywhere, Precision::kFollows, Effect::kSmall};
  bool allow_zero = false;

  void attributes(Fields& field);
  void infer(Operands in, Results out) const;
  void run(Inputs in, Outputs out, Scratch& scratch) const;
};

// Makes a matrix of the axes before `axis` and the rest.
struct Flatten {
  static constexpr Signature kSignature{.name = "Flatten"};
  static constexpr Traits kTraits{Role::kReshapes, Reach::kAnywhere, Precision::kFollows, Effect::kSmall};
  int64_t axis = 1;

  void attributes(Fields& field);
  void infer(Operands in, Results out) const;
  void run(Inputs in, Outputs out, Scratch& scratch) const;
};

// Inputs: x, and optionally the axes; without them, every axis of length 1 goes.
struct Squeeze {
  static constexpr Signature kSignature{.name = "Squeeze", .max_inputs = 2};
  static constexpr Traits kTraits{Role::kReshapes, Reach::kAnywhere, Precision::kFollows, Effect::kSmall};

  void infer(Operands in, Results out) const;
  void run(Inputs in, Outputs out, Scratch& scratch) const;
};

// Inputs: x, axes.
struct Unsqueeze {
  static constexpr Signature kSignature{.name = "Unsqueeze", .required_inputs = 2};
  static constexpr Traits kTraits{Role::kReshapes, Reach::kAnywhere, Precision::kFollows, Effect::kSmall};

  void infer(Operands in, Results out) const;
  void run(Inputs in, Outputs out, Scratch& scratch) const;
};

// The same bits, as another type of the same width.
struct BitCast {
  static constexpr Signature kSignature{.name = "BitCast"};
  static constexpr Traits kTraits{Role::kArithmetic, Reach::kAnywhere, Precision::kFull, Effect::kDecides};
  ElementType to = ElementType::kF32;

  void attributes(Fields& field);
  void infer(Operands in, Results out) const;
  void run(Inputs in, Outputs out, Scratch& scratch) const;
};

// The sizes of axes [start, end), as i64.
struct ShapeOf {
  static constexpr Signature kSignature{.name = "Shape"};
  static constexpr Traits kTraits{Role::kReadsShape, Reach::kAnywhere, Precision::kFull, Effect::kSmall};
  int64_t start = 0;
  int64_t end = INT64_MAX;

  void attributes(Fields& field);
  void infer(Operands in, Results out) const;
  void run(Inputs in, Outputs out, Scratch& scratch) const;

  Shape select(const Shape& shape) const;
};

}  // namespace onnxplan::ops
