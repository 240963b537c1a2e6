#pragma once

// Calls on the 8-bit kernels.

#include "runtime/cpu/machine/cpu_context.h"

namespace onnxplan::cpu {

CallPtr lower_byte_layer(const PreparedStep& step, CpuContext& cpu);  // Conv, ConvTranspose and Linear.
CallPtr lower_byte_matmul(const PreparedStep& step, CpuContext& cpu);
CallPtr lower_byte_pool(const PreparedStep& step, CpuContext& cpu);
CallPtr lower_byte_max(const PreparedStep& step, CpuContext& cpu);
CallPtr lower_byte_mean(const PreparedStep& step, CpuContext& cpu);
CallPtr lower_byte_softmax(const PreparedStep& step, CpuContext& cpu);
CallPtr lower_byte_resize(const PreparedStep& step, CpuContext& cpu);
CallPtr lower_byte_binary(const PreparedStep& step, CpuContext& cpu);
CallPtr lower_byte_unary(const PreparedStep& step, CpuContext& cpu);  // Conversions and tables.
CallPtr lower_dynamic_quantize(const PreparedStep& step, CpuContext& cpu);
CallPtr lower_byte_transpose(const PreparedStep& step, CpuContext& cpu);

}  // namespace onnxplan::cpu
