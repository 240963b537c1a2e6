#pragma once

#include "compiler/mutators/integer_nodes.h"

// Data movement, maxima and nearest resizing give the same result on bytes as on the floats that they stand
// for. Conversions therefore pass through them, until they meet each other or reach arithmetic.
namespace onnxplan::compiler {

// How many of the node's first inputs it only picks elements from. 0 if it computes.
size_t picked_inputs(const Node& node);

// The constant that a Pad fills with, if it is known. Otherwise 0, as for any other node.
float padding_of(const Node& node);

// pick(ToFloat(x))  =>  ToFloat(pick(x))
Replacement pick_before_to_float(const Node& node, Builder& build);
// FromFloat(pick(x))  =>  pick(FromFloat(x))
Replacement pick_after_from_float(NodeView<ops::FromFloat> conversion, Builder& build);

}  // namespace onnxplan::compiler
