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
  Activation function;

  void attributes(Fields& field);
  std::string_view label() const;
  void infer(Operands in, Results out) const;
  void run(Inputs in, Outputs out, Scratch& scratch) const;
};

// activation(function(a, b)), with broadcasting. Only a power's exponent may have a type of its own.
struct Binary {
  static constexpr Signature kSignature{.name = "Binary", .required_inputs = 2};
  BinaryFunction function = BinaryFunction::kAdd;
  Activation activation;

  void attributes(Fields& field);
  std::string_view label() const;
  void infer(Operands in, Results out) const;
  void run(Inputs in, Outputs out, Scratch& scratch) const;
};

// condition ? a : b, with broadcasting.
struct Where {
  static constexpr Signature kSignature{.name = "Where", .required_inputs = 3};

  void infer(Operands in, Results out) const;
  void run(Inputs in, Outputs out, Scratch& scratch) const;
};

struct Cast {
  static constexpr Signature kSignature{.name = "Cast"};
  ElementType to = ElementType::kF32;

  void attributes(Fields& field);
  void infer(Operands in, Results out) const;
  void run(Inputs in, Outputs out, Scratch& scratch) const;
};

}  // namespace onnxplan::ops
