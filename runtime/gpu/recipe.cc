#include "runtime/gpu/recipe.h"

#include <algorithm>

#include "runtime/gpu/lowerings/lowerings.h"

namespace onnxplan::gpu {
namespace {

// Kernels index in 32 bits, with room for a ragged last tile.
constexpr size_t kMostElements = size_t{1} << 30;

constexpr Lowering kLowerings[] = {
    lower_chain,     lower_depthwise, lower_convolution, lower_linear,  lower_matmul,
    lower_attention, lower_pool,      lower_reduce,      lower_softmax, lower_layer_norm,
    lower_copy,      lower_gather,    lower_pad,         lower_resize,
};

bool fits(const PreparedStep& step, const DeviceInfo& device) {
  const auto fits_value = [&](const PreparedValue* value) {
    return value == nullptr || (value->size() < kMostElements && value->bytes() <= device.max_allocation);
  };
  // Other inputs may be parameters, such as a shape, which no kernel reads.
  const auto is_too_wide = [&](const PreparedValue* value) {
    return value != nullptr && size_of(value->element) == 8 && !device.has_int64;
  };
  return std::all_of(step.inputs.begin(), step.inputs.end(), fits_value) &&
         std::all_of(step.outputs.begin(), step.outputs.end(), fits_value) && !is_too_wide(step.output()) &&
         !is_too_wide(step.input(0));
}

}  // namespace

std::optional<Recipe> find_recipe(std::span<const PreparedStep> upcoming, const DeviceInfo& device) {
  constexpr size_t kLookAhead = 16;
  size_t usable = 0;
  while (usable < std::min(upcoming.size(), kLookAhead) && fits(upcoming[usable], device)) ++usable;
  if (usable == 0 || upcoming.front().input(0) == nullptr) return std::nullopt;
  for (const Lowering lowering : kLowerings) {
    std::optional<Recipe> recipe = lowering(upcoming.first(usable));
    if (!recipe) continue;
    const bool lacks_int64 = recipe->indices && size_of(recipe->indices->element) == 8 && !device.has_int64;
    return lacks_int64 ? std::nullopt : recipe;
  }
  return std::nullopt;
}

bool has_floats(const PreparedValue* value) {
  return value != nullptr && value->element == ElementType::kF32 && value->size() > 0;
}

}  // namespace onnxplan::gpu
