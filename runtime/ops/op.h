#pragma once

#include <memory>
#include <string>

#include "kernels/selection.h"
#include "runtime/base/scratch.h"
#include "runtime/ops/fields.h"
#include "runtime/ops/operands.h"

namespace onnxplan {

inline constexpr size_t kAnyNumber = SIZE_MAX;

// How the compiler and the executor may treat an operator, beyond its shape rule. Reshapes and moves keep a
// per-tensor quantization.
enum class Role : uint8_t {
  kArithmetic,
  kReshapes,      // The output is the first input's bytes.
  kReinterprets,  // The same, and only the quantization changes.
  kMoves,         // Outputs are copies of the first input's elements; other inputs only say which.
  kReadsShape,    // The output depends on the input's shape alone.
  kRandom,        // Two runs differ, so it is never folded or shared.
  kControlFlow,   // Has bodies, which the executor runs.
};

struct Signature {
  std::string_view name;  // As plans spell it.
  size_t required_inputs = 1;
  size_t max_inputs = required_inputs;  // With kAnyNumber, none may be left out (control flow aside).
  size_t min_outputs = 1;
  size_t max_outputs = min_outputs;
  Role role = Role::kArithmetic;
  bool has_weights = false;  // Input 1 is [outputs, inputs, taps...], and a plan may hold it packed.
};

// An operator is a struct of its attributes, with:
//
//   static constexpr Signature kSignature;
//   void attributes(Fields& field);                          // If it has any.
//   std::string_view label() const;                          // If one operator goes by several names.
//   void infer(Operands in, Results out) const;              // The one shape rule.
//   void run(Inputs in, Outputs out, Scratch& scratch) const;  // The reference kernel.
//
// The shape rule is also the safety check: whatever it accepts, every kernel must run within bounds. Kernels
// check only indices that arrive as data, and take memory from `scratch`, never the heap. Where only running
// can tell a size, the rule leaves it unknown and run() takes SizedOutputs& instead.
//
// OpDefinition is such a struct with its type erased.
struct OpDefinition {
  Signature signature;
  void* (*create)(const void* original);  // A copy, or the defaults given null.
  void (*destroy)(void* op);
  void (*attributes)(void* op, Fields& field);
  std::string_view (*label)(const void* op);
  void (*infer)(const void* op, Operands in, Results out);
  void (*run)(const void* op, Inputs in, Outputs out, Scratch& scratch);
  void (*run_sized)(const void* op, Inputs in, SizedOutputs& out, Scratch& scratch);
};

template <class T>
constexpr OpDefinition define_op() {
  OpDefinition definition{
      .signature = T::kSignature,
      .create = [](const void* from) -> void* {
        return from ? new T(*static_cast<const T*>(from)) : new T();
      },
      .destroy = [](void* op) { delete static_cast<T*>(op); },
      .infer = [](const void* op, Operands in, Results out) { static_cast<const T*>(op)->infer(in, out); },
  };
  if constexpr (requires { &T::attributes; }) {
    definition.attributes = [](void* op, Fields& field) { static_cast<T*>(op)->attributes(field); };
  }
  if constexpr (requires { &T::label; }) {
    definition.label = [](const void* op) { return static_cast<const T*>(op)->label(); };
  }
  if constexpr (requires(T op, Inputs in, Outputs out, Scratch scratch) { op.run(in, out, scratch); }) {
    definition.run = [](const void* op, Inputs in, Outputs out, Scratch& scratch) {
      static_cast<const T*>(op)->run(in, out, scratch);
    };
  } else if constexpr (T::kSignature.role != Role::kControlFlow) {
    definition.run_sized = [](const void* op, Inputs in, SizedOutputs& out, Scratch& scratch) {
      static_cast<const T*>(op)->run(in, out, scratch);
    };
  }
  return definition;
}

template <class T>
inline constexpr OpDefinition kDefinitionOf = define_op<T>();

// Any operator with its attributes. Immutable, and cheap to copy.
class Op {
 public:
  template <class T>
    requires requires { T::kSignature; }
  Op(const T& op) : Op(kDefinitionOf<T>, &op) {}  // NOLINT(google-explicit-constructor)

  // The defaults, overwritten by what `reader` holds.
  static Op read(const OpDefinition& definition, Fields& reader);
  // Shows the attributes to `writer`.
  void write(Fields& writer) const;

  const OpDefinition& definition() const { return *definition_; }
  const Signature& signature() const { return definition_->signature; }
  std::string_view label() const;  // For people: "Relu" where the signature says "Unary".

  // Null for any other operator.
  template <class T>
  const T* as() const {
    // Where a build leaves the operator out, this lets the compiler drop all the code that serves it.
    if constexpr (kernels::is_kept(T::kSignature.name.data())) {
      if (definition_ == &kDefinitionOf<T>) return static_cast<const T*>(attributes_.get());
    }
    return nullptr;
  }

  // Checks the inputs against the signature, and runs the shape rule as far as it gets.
  void infer(Operands in, Results out) const;

  bool sizes_its_outputs() const { return definition_->run_sized != nullptr; }
  void run(Inputs in, Outputs out, Scratch& scratch) const;
  void run(Inputs in, SizedOutputs& out, Scratch& scratch) const;

 private:
  Op(const OpDefinition& definition, const void* original);

  const OpDefinition* definition_;
  std::shared_ptr<void> attributes_;
};

// The name and every attribute that is not at its default, exactly: equal text means an equal operator.
std::string to_string(const Op& op);

}  // namespace onnxplan
