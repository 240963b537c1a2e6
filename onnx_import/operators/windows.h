#pragma once

#include "onnx_import/onnx_node.h"
#include "runtime/ops/windows/window.h"

namespace onnxplan::importer {

// The strides, dilations and pads of a convolution or a pooling.
ops::Window read_window(OnnxNode& node);

}  // namespace onnxplan::importer
