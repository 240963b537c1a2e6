#pragma once

#include "kernels/dispatch/features.h"
#include "kernels/float/float_kernels.h"
#include "kernels/half/half_kernels.h"
#include "kernels/integer/integer_kernels.h"

namespace onnxplan::kernels {

// The best tables that need no more than `features`. The last two are null if there is none, or if the build
// leaves that type out.
const FloatKernels& float_kernels(Features features);
const HalfKernels* half_kernels(Features features);
const IntegerKernels* integer_kernels(Features features);

}  // namespace onnxplan::kernels
