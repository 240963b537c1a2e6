#pragma once

#include <optional>
#include <span>

#include "runtime/tensor/tensor.h"

namespace onnxplan {

// What a shape rule may know about one input.
class Operand {
 public:
  Operand() = default;  // An optional input that was left out.
  // `data` holds the elements if they are known. Failing that, the compiler may know the `entries` of a
  // small integer tensor as symbols.
  explicit Operand(const TensorType& type, const void* data = nullptr, std::span<const Dim> entries = {})
      : type_(&type), data_(data), entries_(entries) {}

  bool present() const { return type_ != nullptr; }
  const TensorType& type() const { return *type_; }
  ElementType element() const { return type_->element; }

  // These throw Unresolved if they ask for more than is known.
  const Shape& dims() const { return type_->dims(); }
  size_t rank() const { return dims().size(); }
  size_t size() const;
  Tensor tensor() const;

  // The elements, if they are known.
  std::optional<Tensor> known() const;
  // One element of an integer tensor, as far as it is known. Fails if there is no such element.
  Dim entry(size_t index) const;

  // Whether the rule asked for elements. An executor then keys what it prepares on them, so ask only for
  // those that decide a shape.
  bool consulted() const { return consulted_; }

 private:
  const TensorType* type_ = nullptr;
  const void* data_ = nullptr;
  std::span<const Dim> entries_;
  mutable bool consulted_ = false;
};

// A shape rule's inputs. Required ones are present; past the end, all are absent.
class Operands {
 public:
  explicit Operands(std::span<const Operand> operands) : operands_(operands) {}

  size_t size() const { return operands_.size(); }
  const Operand& operator[](size_t index) const;
  auto begin() const { return operands_.begin(); }
  auto end() const { return operands_.end(); }

 private:
  std::span<const Operand> operands_;
};

// A shape rule's outputs. Each starts with the first input's element type and an unknown shape. A rule sets
// element types before it looks at any shape, since that may end it.
using Results = std::span<TensorType>;

// A reference kernel's inputs, which the shape rule has accepted.
class Inputs {
 public:
  explicit Inputs(std::span<const std::optional<Tensor>> tensors) : tensors_(tensors) {}

  size_t size() const { return tensors_.size(); }
  const Tensor& operator[](size_t index) const { return *tensors_[index]; }
  // Null for an input that was left out.
  const Tensor* optional(size_t index) const {
    return index < size() && tensors_[index] ? &*tensors_[index] : nullptr;
  }

 private:
  std::span<const std::optional<Tensor>> tensors_;
};

// A reference kernel's outputs, with the types that the shape rule gave. At least one is not empty, and none
// overlaps an input.
using Outputs = std::span<const MutableTensor>;

// The outputs of a kernel that finds their sizes as it runs (NonZero). It must make each of them.
class SizedOutputs {
 public:
  virtual ~SizedOutputs() = default;
  virtual size_t size() const = 0;
  virtual MutableTensor make(size_t index, ElementType element, const Extents& extents) = 0;
};

// For results that are copies of the operand's elements. One per channel is dropped, since channels move.
void keep_quantization(const Operand& operand, TensorType& result);

// Checks that shape rules share. `what` names the input in the message.
void require_float(const Operand& operand, std::string_view what);
void require_integer(const Operand& operand, std::string_view what);
void require_element(const Operand& operand, ElementType element, std::string_view what);
void require_rank(const Operand& operand, size_t rank, std::string_view what);
void require_min_rank(const Operand& operand, size_t rank, std::string_view what);

}  // namespace onnxplan
