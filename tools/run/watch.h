#pragma once

#include <functional>

#include "tools/run/inputs.h"

namespace onnxplan::tools {

// One of the model's tensors, in the model's layout. It lasts only while it is shown.
struct Sighting {
  enum class Role : uint8_t { kInput, kLayer, kOutput };

  Role role = Role::kLayer;
  std::string_view name;
  std::string_view op;  // Of the step that made a layer.
  Tensor tensor;        // As the plan stores it, with its quantization.
  bool stands_for_floats = false;
};

// Shows `see` the inputs, then each named value as it is first computed, and then the outputs. Those come
// from an ordinary run, so that a fault in a fusion of steps still shows.
void watch_run(Runner& runner, const Model& model, const InputData& inputs,
               const std::function<void(const Sighting&)>& see);

// The real numbers that a quantized tensor stands for.
Array dequantized(const Tensor& tensor);

}  // namespace onnxplan::tools
