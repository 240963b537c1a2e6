#pragma once

// Calls on the f16 kernels.

#include "runtime/cpu/machine/cpu_context.h"

namespace onnxplan::cpu {

// Null unless the processor has f16 arithmetic, and `isa` does not hold it to less than Arm's dot product.
// Emulation gives the same results on x86, and is refused where it cannot run.
const kernels::HalfKernels* choose_half_kernels(kernels::Isa isa, bool emulates);

// If the call writes a narrowed value, makes it throw OutOfHalfRange when that does not fit.
CallPtr watch_half_range(CallPtr call, CpuContext& cpu);

// Whether a step would have a fast call if its f32 values were f16.
bool runs_well_in_half(const Program& program, const Step& step, const CpuContext& cpu);

CallPtr lower_half_layer(const PreparedStep& step, CpuContext& cpu);  // Conv and Linear.
CallPtr lower_half_pool(const PreparedStep& step, CpuContext& cpu);
CallPtr lower_half_mean(const PreparedStep& step, CpuContext& cpu);
CallPtr lower_half_unary(const PreparedStep& step, CpuContext& cpu);  // Also casts to and from f32.
CallPtr lower_half_binary(const PreparedStep& step, CpuContext& cpu);
CallPtr lower_half_transpose(const PreparedStep& step, CpuContext& cpu);

}  // namespace onnxplan::cpu
