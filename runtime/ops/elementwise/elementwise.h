#pragma once

#include "kernels/binary_function.h"
#include "runtime/ops/op.h"

namespace onnxplan::ops {

using kernels::Activation;
using kernels::BinaryFunction;
using kernels::UnaryFunction;

// The reference for every unary function, and so for every fused activation.
double apply(const Activation& activation, double x);
void apply_to_all(const Activation& activation, std::span<double> values);

// For shape rules: fails unless `activation` may follow a result of that type.
void require_activation(const Activation& activation, ElementType element);

bool is_comparison(BinaryFunction function);

// A function of each element.
struct Unary {
  static constexpr Signature kSignature{.name = "Unary"};
  static constexpr Traits kTraits{Role::kArithmetic, Reach::kElements, Precision::kFollows, Effect::kVaries};
  Activation function;

  void attributes(Fields& field);
  std::string_view label() const;
  void infer(Operands in, Results out) const;
  void run(Inputs in, Outputs out, Scratch& scratch) const;
  Effect effect(size_t /*operand*/) const { return definition_of(function.function).effect; }
};

// activation(function(a, b)), with broadcasting. Only a power's exponent may have a type of its own.
struct Binary {
  static constexpr Signature kSignature{.name = "Binary", .required_inputs = 2};
  static constexpr Traits kTraits{Role::kArithmetic, Reach::kElements, Precision::kFollows, Effect::kVaries};
  BinaryFunction function = BinaryFunction::kAdd;
  Activation activation;

  void attributes(Fields& field);
  std::string_view label() const;
  void infer(Operands in, Results out) const;
  void run(Inputs in, Outputs out, Scratch& scratch) const;
  Effect effect(size_t operand) const;
};

// condition ? a : b, with broadcasting.
struct Where {
  static constexpr Signature kSignature{.name = "Where", .required_inputs = 3};
  static constexpr Traits kTraits{Role::kArithmetic, Reach::kElements, Precision::kFollows, Effect::kSmall};

  void infer(Operands in, Results out) const;
  void run(Inputs in, Outputs out, Scratch& scratch) const;
};

struct Cast {
  static constexpr Signature kSignature{.name = "Cast"};
  static constexpr Traits kTraits{Role::kArithmetic, Reach::kElements, Precision::kFull, Effect::kVaries};
  ElementType to = ElementType::kF32;

  void attributes(Fields& field);
  void infer(Operands in, Results out) const;
  void run(Inputs in, Outputs out, Scratch& scratch) const;
  Effect effect(size_t /*operand*/) const { return is_float(to) ? Effect::kSmall : Effect::kDecides; }
};

}  // namespace onnxplan::ops
