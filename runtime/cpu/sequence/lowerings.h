#pragma once

// Calls for the fp32 operators that work along a sequence.

#include "runtime/cpu/machine/cpu_context.h"

namespace onnxplan::cpu {

CallPtr lower_attention(const PreparedStep& step, CpuContext& cpu);
CallPtr lower_fourier(const PreparedStep& step, CpuContext& cpu);  // DFT and STFT.
CallPtr lower_recurrent(const PreparedStep& step, CpuContext& cpu);

}  // namespace onnxplan::cpu
