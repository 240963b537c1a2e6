#pragma once

#include "runtime/ops/op.h"

namespace onnxplan::ops {

// From a list of bytes, in blocks of one of the formats in blocks/formats.h, to floats.
struct DequantizePacked {
  static constexpr Signature kSignature{.name = "DequantizePacked"};
  static constexpr Traits kTraits{Role::kArithmetic, Reach::kAnywhere, Precision::kFull, Effect::kSmall};
  size_t format = 0;  // Its row in block_formats().
  std::vector<int64_t> shape;
  ElementType to = ElementType::kF32;

  void attributes(Fields& field);
  void infer(Operands in, Results out) const;
  void run(Inputs in, Outputs out, Scratch& scratch) const;
};

}  // namespace onnxplan::ops
