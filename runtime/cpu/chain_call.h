#pragma once

#include "runtime/cpu/machine/cpu_context.h"
#include "runtime/exec/segment.h"

namespace onnxplan::cpu {

// Carries out the scheduler's cuts by rows and by channels: each chain of calls becomes one call.
void join_chains(Segment& segment, CpuContext& cpu);

}  // namespace onnxplan::cpu
