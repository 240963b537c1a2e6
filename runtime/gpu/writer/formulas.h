#pragma once

#include "kernels/unary_function.h"
#include "runtime/gpu/writer/lane.h"

// Element-wise operators as expressions. Operands are variables' names, since a formula may repeat them.
namespace onnxplan::gpu {

// It is there, is f32 or f16, and is not empty.
bool has_floats(const PreparedValue* value);

// A Unary, Binary, Where or Cast, in types that kernels compute with.
bool is_plain_formula(const PreparedStep& step);
bool is_batch_norm(const PreparedStep& step);
std::string step_formula(Lane& lane, const PreparedStep& step);  // For either of those.

std::string activation_formula(const kernels::Activation& activation, const std::string& x);
// Truncates a float into an integer type's range, with NaN as 0.
std::string saturated(ElementType to, const std::string& x);

}  // namespace onnxplan::gpu
