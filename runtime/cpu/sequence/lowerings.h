// Calls on the fp32 kernels that go along a sequence.
#pragma once

#include "runtime/cpu/machine/cpu_context.h"

namespace onnxplan::cpu {

CallPtr lower_attention(const PreparedStep& step, CpuContext& cpu);
CallPtr lower_fourier(const PreparedStep& step, CpuContext& cpu);
CallPtr lower_recurrent(const PreparedStep& step, CpuContext& cpu);

inline constexpr Lowering kSequenceLowerings[] = {
    lower_attention,
    lower_fourier,
    lower_recurrent,
};

}  // namespace onnxplan::cpu
