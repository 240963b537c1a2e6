#pragma once

#include "compiler/graph/graph.h"

// Calibrated weights are i8 with a scale for each channel. Having no zero point spares kernels a correction.
namespace onnxplan::compiler {

// `weights` is f32 and not empty, with the output channel first.
Quantization weight_quantization(const Tensor& weights);

// What rounding them to that adds to each.
OwnedTensor rounding_errors(const Tensor& weights);

}  // namespace onnxplan::compiler
