#pragma once

#include "runtime/ops/op.h"

namespace onnxplan::ops {

// How small codes lie in words, along one axis. Each `group_size` codes are the digits of one number in base
// `radix`, lowest first. The numbers follow each other bit by bit, lowest first, each in the fewest bits that
// hold any of them. Each line starts a new word.
struct CodeLayout {
  int64_t axis = -1;
  int64_t radix = 2;
  int64_t group_size = 1;

  void attributes(Fields& field);
  int group_bits() const;  // Fails if the layout is not valid.
  Dim words_for(Dim codes, ElementType word) const;
};

// From u8 codes to u8 or u32 words.
struct PackCodes {
  static constexpr Signature kSignature{.name = "Pack"};
  static constexpr Traits kTraits{Role::kArithmetic, Reach::kAnywhere, Precision::kFull, Effect::kSmall};
  CodeLayout layout;
  ElementType word = ElementType::kU8;

  void attributes(Fields& field);
  void infer(Operands in, Results out) const;
  void run(Inputs in, Outputs out, Scratch& scratch) const;
};

// Inputs: the words, and the number of codes in a line.
struct UnpackCodes {
  static constexpr Signature kSignature{.name = "Unpack", .required_inputs = 2};
  static constexpr Traits kTraits{Role::kArithmetic, Reach::kAnywhere, Precision::kFull, Effect::kSmall};
  CodeLayout layout;

  void attributes(Fields& field) { layout.attributes(field); }
  void infer(Operands in, Results out) const;
  void run(Inputs in, Outputs out, Scratch& scratch) const;
};

}  // namespace onnxplan::ops
