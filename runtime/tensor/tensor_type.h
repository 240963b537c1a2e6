#pragma once

#include <optional>

#include "runtime/base/per_axis.h"
#include "runtime/tensor/dim.h"
#include "runtime/tensor/element_type.h"
#include "runtime/tensor/quantization.h"

namespace onnxplan {

using Shape = PerAxis<Dim>;
using Extents = PerAxis<int64_t>;  // A shape that is all numbers.

struct TensorType {
  ElementType element = ElementType::kF32;
  std::optional<Shape> shape;  // Even the rank may be unknown until run time.
  Quantization quantization;

  // These three throw Unresolved if they ask for more than is known.
  const Shape& dims() const;
  size_t rank() const { return dims().size(); }
  Extents extents() const;

  bool has_rank(size_t rank) const { return shape && shape->size() == rank; }
  bool is_static() const;

  // Provably equal.
  friend bool operator==(const TensorType&, const TensorType&) = default;
};

// "f32[?, 3, 224, 224]", or "u8[10] (scale 0.5, zero point 128)".
std::string to_string(const TensorType& type);

// These fail on overflow.
Dim element_count(const Shape& shape);
int64_t element_count(const Extents& extents);
size_t byte_size(ElementType element, const Extents& extents);

// Counts a negative axis from the end. Fails unless it is in [-rank, rank).
size_t normalize_axis(int64_t axis, size_t rank);

// NumPy's rule. Fails where the shapes provably do not fit.
Shape broadcast(const Shape& a, const Shape& b);

}  // namespace onnxplan
