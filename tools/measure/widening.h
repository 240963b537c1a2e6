#pragma once

#include <algorithm>

#include "runtime/os/processor.h"
#include "runtime/session/executor.h"
#include "tools/console/console.h"

namespace onnxplan::tools {

// An f16 plan that is judged in fp32 looks better than it will be on a board.
inline void note_if_widened(const Executor& executor) {
  const bool is_marked =
      std::ranges::any_of(executor.program().steps, [](const Step& step) { return step.hints.half; });
  if (is_marked && !executor.computes_in_half() && executor.target() == Target::kCpu &&
      os::processor_features().contains({kernels::Feature::kAvx2, kernels::Feature::kF16c}))
    print_note("this processor computes f16 plans in fp32; --emulate-f16 shows what an Arm board gives");
}

}  // namespace onnxplan::tools
