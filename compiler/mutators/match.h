#pragma once

#include <optional>

#include "compiler/graph/graph.h"
#include "runtime/ops/elementwise/elementwise.h"

// The words in which rewrites describe what they look for. Each accepts a null value and then finds nothing,
// so a pattern reads as a chain with one check at its end.
namespace onnxplan::compiler {

using kernels::Activation;
using kernels::BinaryFunction;
using kernels::UnaryFunction;

// A node whose operator is a T, or nothing. The arrow leads to the attributes.
template <class T>
class NodeView {
 public:
  NodeView() = default;
  explicit NodeView(const Node* node) : node_(node), op_(node ? node->op.as<T>() : nullptr) {}

  explicit operator bool() const { return op_ != nullptr; }
  const T* operator->() const { return op_; }
  const T& op() const { return *op_; }
  const Node& node() const { return *node_; }
  Value* input(size_t index = 0) const { return op_ ? node_->input(index) : nullptr; }
  Value* output() const { return node_->output(); }

 private:
  const Node* node_ = nullptr;
  const T* op_ = nullptr;
};

template <class T>
NodeView<T> producer(const Value* value) {
  return NodeView<T>(value ? value->producer : nullptr);
}

// The producer of a value that has one reader and is no graph output. Only such a node disappears when its
// reader takes over its work; any other would run twice.
const Node* sole_producer(const Value* value);

template <class T>
NodeView<T> sole_producer(const Value* value) {
  return NodeView<T>(sole_producer(value));
}

// Provably the same element type and shape.
bool same_type(const Value* a, const Value* b);
// Provably different in one or the other.
bool contradict(const TensorType& a, const TensorType& b);
bool is_known_f32(const Value* value);

// The one element of a known tensor.
std::optional<double> scalar_of(const Value* value);
// Whether a known tensor has elements, and all of them are `number`.
bool is_filled_with(const Value* value, double number);
// Equal but for the digits that people and half precision drop from a constant such as sqrt(2).
bool is_about(double number, double expected);

// x, given function(x).
Value* argument_of(const Value* value, UnaryFunction function);

struct OperandPair {
  Value* a = nullptr;
  Value* b = nullptr;

  // Both orders, for functions that commute.
  std::array<OperandPair, 2> either_way() const { return {{{a, b}, {b, a}}}; }
};

// a and b, given function(a, b) with no activation.
OperandPair operands_of(const Value* value, BinaryFunction function);

struct WithScalar {
  Value* x = nullptr;
  double scalar = 0;

  Value* if_about(double expected) const { return is_about(scalar, expected) ? x : nullptr; }
};

// x and c, given function(x, c) for a constant c that leaves x's shape alone. c may come first where the
// function commutes.
WithScalar with_scalar(const Value* value, BinaryFunction function);
// x and c, given a float x * c, c * x or x / (1 / c).
WithScalar scaled(const Value* value);
// Whether the value is x / c for a c whose reciprocal is rounded, so that scaled() is a last digit off.
bool divides_inexactly(const Value* value);

}  // namespace onnxplan::compiler
