#pragma once

#include "runtime/ops/op.h"

namespace onnxplan::ops {

// scale * NumPy's matmul. A transposed side has its last two axes the other way round.
struct MatMul {
  static constexpr Signature kSignature{.name = "MatMul", .required_inputs = 2};
  static constexpr Traits kTraits{Role::kArithmetic, Reach::kAnywhere, Precision::kLayer, Effect::kSmall};
  bool lhs_transposed = false;
  bool rhs_transposed = false;
  float scale = 1;

  void attributes(Fields& field);
  void infer(Operands in, Results out) const;
  void run(Inputs in, Outputs out, Scratch& scratch) const;

  // The product as a batch of [rows, depth] x [depth, columns]; a vector counts as a matrix.
  struct Geometry {
    Extents batch;
    PerAxis<int64_t> lhs_strides;  // In elements, for each batch axis; 0 where that side is broadcast.
    PerAxis<int64_t> rhs_strides;
    int64_t rows = 0;
    int64_t depth = 0;
    int64_t columns = 0;
  };
  Geometry geometry(const Extents& lhs, const Extents& rhs) const;
};

}  // namespace onnxplan::ops
