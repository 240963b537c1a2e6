#pragma once

#include <functional>
#include <span>

#include "runtime/tensor/tensor.h"

namespace onnxplan::compiler {

// Typical inputs of a model. Calibration goes through them several times, and holds on to none.
class Samples {
 public:
  using Visitor = std::function<void(std::span<const Tensor> inputs)>;

  virtual ~Samples() = default;
  // Gives the same samples in the same order each time. `purpose` is for showing progress.
  virtual void for_each(std::string_view purpose, const Visitor& visit) = 0;
};

}  // namespace onnxplan::compiler
