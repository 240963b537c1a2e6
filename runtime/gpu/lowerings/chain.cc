// Element-wise steps that follow no product or window.
#include "kernels/gpu/templates.h"
#include "runtime/gpu/lowerings/lowerings.h"
#include "runtime/ops/elementwise/elementwise.h"
#include "runtime/ops/normalization/batch_norm.h"

namespace onnxplan::gpu {
namespace {

void write_chain(Steps steps, Launches& launches) {
  const PreparedValue& output = *steps.back().output();
  Kernel& kernel = launches.add("chain", kernels::gpu::kEachItem);
  kernel.allow_in_place();
  Lane lane(kernel, output, std::max<size_t>(output.rank(), 1) - 1);
  cover_lane(kernel, output, write_tail(lane, steps, "", true), launches.device);
}

}  // namespace

std::optional<Recipe> lower_chain(Steps upcoming) {
  if (!is_elementwise(upcoming.front())) return std::nullopt;
  return Recipe{
      .steps = with_chain(upcoming), .method = "chain", .write = write_chain, .may_run_in_place = true};
}

bool chain_takes_half(const Program& program, const Step& step) {
  // The angle between two numbers that f16 would flush to zero is as large as any.
  if (const auto* binary = step.op.as<ops::Binary>())
    return binary->function != ops::BinaryFunction::kMod && binary->function != ops::BinaryFunction::kAtan2;
  return takes_half<ops::Unary, ops::Where, ops::BatchNorm>(program, step);
}

}  // namespace onnxplan::gpu
