#pragma once

#include "runtime/ops/op.h"

namespace onnxplan::ops {

// softmax(scale * queries * keys^T + mask) * values, for each head.
//
// Queries, keys and values are each either [batch, heads, sequence, size] or, at rank 3, merged as
// [batch, sequence, heads * size]. Keys and values may have fewer heads, each shared by a run of query heads.
// A batch of 1 is broadcast.
// The optional mask has their element type, or f32 beside f16, and broadcasts to [batch, heads, queries,
// keys].
struct Attention {
  enum Input : uint8_t { kQueries, kKeys, kValues, kMask };

  static constexpr Signature kSignature{.name = "Attention", .required_inputs = 3, .max_inputs = 4};
  float scale = 0;             // 0 means 1 / sqrt(size).
  int64_t heads = 0;           // Needed if the queries are merged.
  int64_t key_heads = 0;       // Of merged keys and values; 0 means as many as the queries have.
  bool merged_output = false;  // The output is [batch, queries, heads * size].
  bool causal = false;         // Query i sees only keys 0 to i.

  void attributes(Fields& field);
  void infer(Operands in, Results out) const;
  void run(Inputs in, Outputs out, Scratch& scratch) const;

  // Where an operand's rows lie, in elements. A step of 0 repeats.
  struct Steps {
    int64_t batch = 0;
    int64_t head = 0;
    int64_t row = 0;

    int64_t at(int64_t b, int64_t h, int64_t r) const { return b * batch + h * head + r * row; }
  };
  struct Geometry {
    int64_t batch = 0;
    int64_t heads = 0;
    int64_t group = 1;  // Query heads for each key head.
    int64_t queries = 0;
    int64_t keys = 0;
    int64_t key_size = 0;
    int64_t value_size = 0;
    float scale = 1;
    Steps query, key, value, mask, output;
    int64_t mask_column_step = 0;
  };
  // `mask` is null if that input is left out.
  Geometry geometry(const Extents& queries, const Extents& keys, const Extents& values,
                    const Extents* mask) const;
};

}  // namespace onnxplan::ops
