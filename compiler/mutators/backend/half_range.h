#pragma once

#include "compiler/graph/graph.h"
#include "kernels/unary_function.h"

// What a step's constants and attributes tell of whether it fits f16. A number is "faint" if it is not zero,
// and below f16's normal numbers, where digits run out.
namespace onnxplan::compiler {

bool is_f32(const Value* value);
// Zero for anything but an f32 constant. Infinities are left out, since f16 has them too.
float largest_in(const Value* value);
bool is_faint(float magnitude);

// The function of a Unary, or that which a layer or a Binary ends with.
kernels::Activation function_of(const Node& node);

// It takes ordinary numbers past f16's range.
bool stretches_range(const Node& node);
// A constant or an attribute would become infinite or zero, or an identifier another.
bool holds_unfit_numbers(const Node& node);

// Whether all of a layer's weights for some output channel, or for some input channel, are faint.
bool has_faint_outputs(const Node& layer);
bool has_faint_inputs(const Node& layer);

}  // namespace onnxplan::compiler
