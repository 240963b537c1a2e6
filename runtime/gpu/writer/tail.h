#pragma once

#include "kernels/unary_function.h"
#include "runtime/gpu/writer/lane.h"

// Joins a kernel with the element-wise steps after it.
namespace onnxplan::gpu {

using Steps = std::span<const PreparedStep>;

bool is_elementwise(const PreparedStep& step);
// The first step, and as many element-wise steps after it as can run with nothing stored in between.
Steps with_chain(Steps upcoming);

// The sum of a float Conv, ConvTranspose or Linear, with its bias, residual and activation.
std::string layer_result(Lane& lane, const PreparedStep& step, const kernels::Activation& activation);

// Finishes a lane that ends at the last of `steps`, which come from with_chain(), and returns its width.
// `first` is the formula of the first step, or empty if that is element-wise too.
int64_t write_tail(Lane& lane, Steps steps, std::string_view first, bool template_has_quads);

}  // namespace onnxplan::gpu
