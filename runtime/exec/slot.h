#pragma once

#include <span>

#include "runtime/base/buffer.h"
#include "runtime/base/memory_tally.h"
#include "runtime/tensor/tensor.h"

namespace onnxplan {

// Where an output goes: the caller's memory if there is any, and otherwise a buffer that grows.
struct Destination {
  std::span<std::byte> fixed;
  Buffer own;
  MemoryTally::Entry counted;
  std::string_view name;

  void* reserve(ElementType element, size_t bytes, MemoryTally& tally) {
    tally.count(counted, bytes);
    if (fixed.data() == nullptr) return own.reserve(bytes);
    require(bytes <= fixed.size(), "output '{}' takes {} bytes, but the buffer bound to it has {}", name,
            bytes, fixed.size());
    // It suits the type that the plan declares, which a plan may get wrong.
    require(reinterpret_cast<uintptr_t>(fixed.data()) % size_of(element) == 0,
            "the buffer for output '{}' is not aligned for {}", name, element);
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
  Destination own;

  Destination& memory() { return destination != nullptr ? *destination : own; }
  MutableTensor allocate(ElementType element, const Extents& extents, size_t bytes, MemoryTally& tally) {
    void* data = memory().reserve(element, bytes, tally);
    tensor = {element, extents, data};
    is_shape_arithmetic = false;
    return {element, extents, data};
  }
};

}  // namespace onnxplan
