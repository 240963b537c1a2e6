// Calls that serve elements of any type.
#pragma once

#include "runtime/cpu/machine/cpu_context.h"

namespace onnxplan::cpu {

CallPtr lower_loop(const PreparedStep& step,
                   CpuContext& cpu);  // Comparisons, logic, integer arithmetic, Where and casts.
CallPtr lower_to_reference(const PreparedStep& step, CpuContext& cpu);  // Never null.

}  // namespace onnxplan::cpu
