#pragma once

#include "runtime/ops/op.h"

namespace onnxplan::ops {

// Input: the length.
struct CosineWindow {
  enum class Kind : uint8_t { kHann, kHamming, kBlackman };

  static constexpr Signature kSignature{.name = "CosineWindow"};
  static constexpr Traits kTraits{Role::kArithmetic, Reach::kAnywhere, Precision::kFull, Effect::kSmall};
  Kind kind = Kind::kHann;
  bool periodic = true;
  ElementType element = ElementType::kF32;

  void attributes(Fields& field);
  std::string_view label() const;
  void infer(Operands in, Results out) const;
  void run(Inputs in, Outputs out, Scratch& scratch) const;
};

// Triangles, evenly spaced in mel, as a matrix [spectrum bins, mel bins].
struct MelWeights {
  enum Input : uint8_t { kMelBins, kDftLength, kSampleRate, kLowestHertz, kHighestHertz };

  static constexpr Signature kSignature{.name = "MelWeightMatrix", .required_inputs = 5};
  static constexpr Traits kTraits{Role::kArithmetic, Reach::kAnywhere, Precision::kFull, Effect::kSmall};
  ElementType element = ElementType::kF32;

  void attributes(Fields& field);
  void infer(Operands in, Results out) const;
  void run(Inputs in, Outputs out, Scratch& scratch) const;
};

}  // namespace onnxplan::ops
