#pragma once

#include "runtime/ops/op.h"

namespace onnxplan::ops {

// Where a step's random numbers come from. Every run draws new ones. With a seed, the n-th run since the plan
// was loaded always draws the same.
struct RandomSource {
  bool seeded = false;
  float seed = 0;
  alignas(8) mutable uint64_t runs = 0;  // Counted atomically, since executors share a plan.

  void attributes(Fields& field);
  uint64_t next_stream() const;
};

// Input: a shape. Gives offset + scale * r, with r uniform in [0, 1) or standard normal.
struct Random {
  enum class Distribution : uint8_t { kUniform, kNormal };

  static constexpr Signature kSignature{.name = "Random"};
  static constexpr Traits kTraits{Role::kRandom, Reach::kAnywhere, Precision::kFull, Effect::kSmall};
  Distribution distribution = Distribution::kUniform;
  ElementType element = ElementType::kF32;
  float offset = 0;
  float scale = 1;
  RandomSource source;

  void attributes(Fields& field);
  std::string_view label() const;
  void infer(Operands in, Results out) const;
  void run(Inputs in, Outputs out, Scratch& scratch) const;
};

// Draws classes from logits: [batch, classes] becomes [batch, samples].
struct Multinomial {
  static constexpr Signature kSignature{.name = "Multinomial"};
  static constexpr Traits kTraits{Role::kRandom, Reach::kAnywhere, Precision::kFull, Effect::kRanks};
  ElementType element = ElementType::kI32;
  int64_t samples = 1;
  RandomSource source;

  void attributes(Fields& field);
  void infer(Operands in, Results out) const;
  void run(Inputs in, Outputs out, Scratch& scratch) const;
};

}  // namespace onnxplan::ops
