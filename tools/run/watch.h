#pragma once

#include <functional>

#include "tools/run/inputs.h"

namespace onnxplan::tools {

// One of the model's tensors, in the model's layout.
struct Sighting {
  enum class Role : uint8_t { kInput, kLayer, kOutput };

  Role role = Role::kLayer;
  std::string_view name;
  std::string_view op;  // Of the step that made a layer.
  Tensor tensor;        // As the plan stores it, with its quantization.
};

// Shows `see` the inputs, then each named value as it is first computed, and then the outputs.
// Reading a value keeps the executor from fusing its step with the next. The outputs therefore come from a
// second, ordinary run, so that a fault in such a fusion still shows.
void watch_run(const Program& program, const ExecutorOptions& options, const InputData& inputs,
               const std::function<void(const Sighting&)>& see);

// The real numbers that a quantized tensor stands for.
Array dequantized(const Tensor& tensor);

}  // namespace onnxplan::tools
