// Element-wise steps that follow no product or window.
#include "kernels/gpu/templates.h"
#include "runtime/gpu/lowerings/lowerings.h"
#include "runtime/gpu/writer/tail.h"

namespace onnxplan::gpu {
namespace {

void write_chain(Steps steps, Launches& launches) {
  Kernel& kernel = launches.add("chain", kernels::gpu::kEachItem);
  kernel.allow_in_place();
  const int64_t width = Tail(kernel, steps).write(true);
  const Sizes box = sizes_of(*steps.back().output());
  kernel.define("ROW_ITEMS", divide_up(box.empty() ? 1 : box.back(), width));
  kernel.define("WORK", "TAIL(item / ROW_ITEMS, item % ROW_ITEMS * WIDTH, 0)");
  kernel.cover(divide_up(product_of(box), width), launches.device.max_group);
}

}  // namespace

std::optional<Recipe> lower_chain(Steps upcoming) {
  if (!is_elementwise(upcoming.front())) return std::nullopt;
  return Recipe{
      .steps = with_chain(upcoming), .method = "chain", .write = write_chain, .may_run_in_place = true};
}

}  // namespace onnxplan::gpu
