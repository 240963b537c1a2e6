#pragma once

#include "runtime/cpu/calls/lines.h"

// Plain loops in 64 bits, for the steps whose sums could pass 32. Those have millions of elements, which the
// reference kernels would first copy into doubles.
namespace onnxplan::cpu {

// The step is an IntegerMean.
CallPtr lower_wide_mean(const PreparedStep& step, const Lines& lines, CpuContext& cpu);

}  // namespace onnxplan::cpu
