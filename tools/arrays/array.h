#pragma once

#include "runtime/base/buffer.h"
#include "runtime/tensor/tensor.h"

namespace onnxplan::tools {

// A tensor that owns its elements.
class Array : public MutableTensor {
 public:
  Array(ElementType element, const Extents& extents)
      : MutableTensor(element, extents, nullptr), memory_(bytes()) {
    data = memory_.data();
  }

 private:
  Buffer memory_;
};

inline Array converted(const Tensor& tensor, ElementType element) {
  Array result(element, tensor.extents);
  convert(tensor.element, tensor.data, element, result.mutable_address(), tensor.size());
  return result;
}

}  // namespace onnxplan::tools
