#pragma once

#include <string>

#include "kernels/unary_function.h"
#include "runtime/exec/prepared_step.h"

// Element-wise operators as expressions. Operands are variables' names, since a formula may repeat them.
namespace onnxplan::gpu {

std::string activation_formula(const kernels::Activation& activation, const std::string& x);
// Empty if the step is not element-wise, or not in these types. Leaves out a Binary's activation.
std::string step_formula(const PreparedStep& step, std::span<const std::string> operands);

}  // namespace onnxplan::gpu
