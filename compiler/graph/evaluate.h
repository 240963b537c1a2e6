#pragma once

#include <optional>

#include "compiler/graph/graph.h"

namespace onnxplan::compiler {

// Runs the reference kernel of a node whose inputs are all known. Not for random or control-flow operators.
std::vector<OwnedTensor> evaluate(const Node& node);

// The same, where the caller has the outputs' types, or inputs of its own.
std::vector<OwnedTensor> evaluate(const Node& node, std::span<const TensorType> types);
std::vector<OwnedTensor> evaluate(const Op& op, Inputs inputs, std::span<const TensorType> types);

// Whether evaluate() can take the node, and should: quantized weights must stay integers for
// adopt_quantization() to find.
bool can_evaluate(const Node& node);

}  // namespace onnxplan::compiler
