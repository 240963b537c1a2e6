#pragma once

#include "runtime/cpu/machine/cpu_context.h"

namespace onnxplan::cpu {

// Tried in order, the fusions first. A step that none serves runs its reference kernel.
// Those that the build leaves out are null.
std::span<const Fusion> fusions();
std::span<const Lowering> lowerings();

CallPtr lower_to_reference(const PreparedStep& step, CpuContext& cpu);

CallPtr lower_loop(const PreparedStep& step, CpuContext& cpu);
CallPtr lower_parts(const PreparedStep& step, CpuContext& cpu);
CallPtr lower_to_boxes(const PreparedStep& step, CpuContext& cpu);
CallPtr lower_gather(const PreparedStep& step, CpuContext& cpu);
CallPtr lower_scatter(const PreparedStep& step, CpuContext& cpu);

}  // namespace onnxplan::cpu
