#pragma once

#include <vector>

#include "runtime/plan/program.h"

namespace onnxplan {

// A value for one set of input shapes. Its type is fixed when a back end first sees it. Its place is fixed
// later and its address may change between runs, so a call asks for data() and pitch each time it runs.
struct PreparedValue {
  ValueId id = kNoValue;
  const PlanValue* source = nullptr;
  ElementType element = ElementType::kF32;
  Extents extents;

  // The plain elements, if they are the same in every run: constants that are not packed, shape arithmetic,
  // and whatever a shape rule consulted. They live as long as the call.
  const void* known = nullptr;
  size_t readers = 0;    // How many step inputs read it.
  bool escapes = false;  // It is also needed after these steps.

  void* const* base = nullptr;
  size_t offset = 0;  // In bytes from *base.
  // Elements from one row (a run along the last axis) to the next. It exceeds row_length() only for a
  // slice of a wider tensor, and only if every call that touches the value accepts that.
  int64_t pitch = 0;

  template <class T = std::byte>
  T* data() const {
    return reinterpret_cast<T*>(static_cast<std::byte*>(*base) + offset);
  }

  size_t rank() const { return extents.size(); }
  size_t size() const { return static_cast<size_t>(element_count(extents)); }
  size_t bytes() const { return byte_size(element, extents); }
  int64_t row_length() const { return extents.empty() ? 1 : extents.back(); }
  bool is_dense() const { return pitch == row_length(); }
  bool is_constant() const { return source->is_constant(); }
  const Quantization& quantization() const { return source->type.quantization; }

  Tensor known_tensor() const { return {element, extents, known, &quantization()}; }
  MutableTensor tensor() const { return {element, extents, data()}; }  // While running, if dense.
};

// A step whose shape rule has accepted its inputs. At least one output is not empty, but inputs may be.
struct PreparedStep {
  const Step* step = nullptr;
  std::vector<PreparedValue*> inputs;
  std::vector<PreparedValue*> outputs;

  // Null for any other operator.
  template <class T>
  const T* op() const {
    return step->op.as<T>();
  }
  // Null for an input that was left out.
  PreparedValue* input(size_t index) const { return index < inputs.size() ? inputs[index] : nullptr; }
  PreparedValue* output(size_t index = 0) const { return outputs[index]; }
};

}  // namespace onnxplan
