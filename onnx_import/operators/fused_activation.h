#pragma once

#include "onnx_import/onnx_node.h"

namespace onnxplan::importer {

// Applies the activation that one of onnxruntime's fused operators names. `parameters` may be short.
Value* apply_fused_activation(OnnxNode& node, Value* x, std::vector<float> parameters);

}  // namespace onnxplan::importer
