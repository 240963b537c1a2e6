#include "runtime/ops/elementwise/split_gate.h"
#include "kernels/gpu/templates.h"
#include "runtime/gpu/lowerings/lowerings.h"

namespace onnxplan::gpu {
namespace {

void write_split_gate(Steps steps, Launches& launches) {
  const PreparedStep& step = steps.front();
  const Sizes box = sizes_of(*step.output());
  Kernel& kernel = launches.add("split_gate", kernels::gpu::kEachItem);
  kernel.read("source", step.input(0));
  kernel.read("bias", step.input(1));
  kernel.write("result", step.output());
  kernel.define("HALF", box.back());
  kernel.define("BIASED(column)", "(load_source(item / HALF * 2 * HALF + column) + load_bias(column))");
  kernel.define(
      "WORK",
      text("const float b = BIASED(HALF + item % HALF); store_result(item, BIASED(item % HALF) * ({}));",
           activation_formula(step.op<ops::SplitGate>()->gate, "b")));
  kernel.cover(product_of(box), launches.device.max_group);
}

}  // namespace

std::optional<Recipe> lower_split_gate(Steps upcoming) {
  if (upcoming.front().op<ops::SplitGate>() == nullptr || !has_floats(upcoming.front().input(0)))
    return std::nullopt;
  return dense_recipe(upcoming, "split gate", write_split_gate);
}

}  // namespace onnxplan::gpu
