#pragma once

#include "runtime/gpu/recipe.h"

namespace onnxplan::gpu {

// A lowering serves the first of the steps, with any that it fuses, or returns nothing.
using Steps = std::span<const PreparedStep>;
using Lowering = std::optional<Recipe> (*)(Steps upcoming);

std::optional<Recipe> lower_chain(Steps upcoming);
std::optional<Recipe> lower_depthwise(Steps upcoming);
std::optional<Recipe> lower_pool(Steps upcoming);
std::optional<Recipe> lower_convolution(Steps upcoming);
std::optional<Recipe> lower_linear(Steps upcoming);
std::optional<Recipe> lower_matmul(Steps upcoming);
std::optional<Recipe> lower_attention(Steps upcoming);
std::optional<Recipe> lower_reduce(Steps upcoming);
std::optional<Recipe> lower_softmax(Steps upcoming);
std::optional<Recipe> lower_layer_norm(Steps upcoming);
std::optional<Recipe> lower_copy(Steps upcoming);
std::optional<Recipe> lower_gather(Steps upcoming);
std::optional<Recipe> lower_pad(Steps upcoming);
std::optional<Recipe> lower_resize(Steps upcoming);

// It is there, is f32, and is not empty.
bool has_floats(const PreparedValue* value);

}  // namespace onnxplan::gpu
