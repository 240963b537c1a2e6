#pragma once

#include "compiler/mutators/integer_nodes.h"

// The tables through which integer steps compute what is not integer arithmetic.
namespace onnxplan::compiler {

// Turns any element-wise expression of one tensor of bytes and of scalars, with bytes as its result, into one
// Lookup. The table comes from running the expression on every byte, so each rounding in it is kept.
Replacement tabulate(const Node& node, Builder& build);

// IntegerSoftmax's powers, for an input of this scale.
Value* softmax_table(Builder& build, float scale);

}  // namespace onnxplan::compiler
