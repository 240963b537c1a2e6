#pragma once

#include <span>

#include "runtime/base/buffer.h"
#include "runtime/tensor/tensor.h"

namespace onnxplan {

// Where an output goes: the caller's memory if there is any, and otherwise a buffer that grows.
struct Destination {
  std::span<std::byte> fixed;
  Buffer own;
  std::string_view name;

  void* reserve(size_t bytes) {
    if (fixed.data() == nullptr) return own.reserve(bytes);
    require(bytes <= fixed.size(), "output '{}' takes {} bytes, but the buffer bound to it has {}", name,
            bytes, fixed.size());
    return fixed.data();
  }
};

// The present state of a value that outlives a segment: an input, an output, or a result that a later
// segment reads.
struct Slot {
  Tensor tensor;
  // It follows from shapes and constants, and so tends to repeat: worth keying a segment on.
  bool is_shape_arithmetic = false;
  Destination* destination = nullptr;
  Buffer own;
  std::string_view name;

  MutableTensor allocate(ElementType element, const Extents& extents, size_t bytes) {
    void* memory = destination != nullptr ? destination->reserve(bytes) : own.reserve(bytes);
    tensor = {element, extents, memory};
    is_shape_arithmetic = false;
    return {element, extents, memory};
  }
};

}  // namespace onnxplan
