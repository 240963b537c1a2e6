#pragma once

#include "runtime/exec/prepared_step.h"

namespace onnxplan {

// Whether 32 bits hold every sum of an integer step, whatever its input. The fast kernels and the GPU's have
// no more, so they serve only such steps. True for any other step, and for one that gives its sums as i32.
bool sums_fit_32_bits(const PreparedStep& step);

}  // namespace onnxplan
