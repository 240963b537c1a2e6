// Calls that only copy elements.
#pragma once

#include "runtime/cpu/machine/cpu_context.h"

namespace onnxplan::cpu {

CallPtr lower_parts(const PreparedStep& step, CpuContext& cpu);  // Tried before any other lowering.
CallPtr lower_transpose(const PreparedStep& step, CpuContext& cpu);
CallPtr lower_gather(const PreparedStep& step, CpuContext& cpu);
CallPtr lower_scatter(const PreparedStep& step, CpuContext& cpu);
CallPtr lower_to_boxes(const PreparedStep& step,
                       CpuContext& cpu);  // Last: it takes any transpose that is left.

inline constexpr Lowering kMovementLowerings[] = {
    lower_transpose,
    lower_gather,
    lower_scatter,
    lower_to_boxes,
};

}  // namespace onnxplan::cpu
