#include "runtime/gpu/lowerings/lowerings.h"

namespace onnxplan::gpu {

Recipe dense_recipe(Steps upcoming, std::string_view method, decltype(Recipe::write) write) {
  const PreparedStep& step = upcoming.front();
  Recipe recipe{.steps = upcoming.first(1), .method = method, .write = write};
  recipe.dense.assign(step.inputs.begin(), step.inputs.end());
  recipe.dense.insert(recipe.dense.end(), step.outputs.begin(), step.outputs.end());
  return recipe;
}

Recipe line_recipe(Steps upcoming, std::string_view method, decltype(Recipe::write) write,
                   const Lines& lines) {
  Recipe recipe = dense_recipe(upcoming, method, write);
  recipe.has_small_kernels = true;
  recipe.loop_rounds = loop_rounds(lines);
  return recipe;
}

void cover_lane(Kernel& kernel, const PreparedValue& output, int64_t width, const DeviceInfo& device) {
  const Sizes box = sizes_of(output);
  kernel.define("ROW_ITEMS", divide_up(box.empty() ? 1 : box.back(), width));
  kernel.define("WORK", "TAIL(item / ROW_ITEMS, item % ROW_ITEMS * WIDTH, 0)");
  kernel.cover(divide_up(product_of(box), width), device.max_group);
}

std::vector<std::optional<Tensor>> known_inputs(const PreparedStep& step) {
  std::vector<std::optional<Tensor>> inputs;
  inputs.reserve(step.inputs.size());
  for (const PreparedValue* input : step.inputs)
    inputs.push_back(input != nullptr ? std::optional(input->known_tensor()) : std::nullopt);
  return inputs;
}

}  // namespace onnxplan::gpu
