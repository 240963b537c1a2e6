#pragma once

#include "compiler/graph/graph.h"

// Calibrated weights are i8 with no zero point, which spares kernels a correction, and a scale for each
// channel.
namespace onnxplan::compiler {

// `weights` is f32 and not empty, with the output channel first.
Quantization weight_quantization(const Tensor& weights);

// What rounding them to that adds to each.
OwnedTensor rounding_errors(const Tensor& weights);

}  // namespace onnxplan::compiler
