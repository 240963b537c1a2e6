// Calls on the f16 kernels.
#pragma once

#include "runtime/cpu/machine/cpu_context.h"

namespace onnxplan::cpu {

CallPtr lower_half_layer(const PreparedStep& step, CpuContext& cpu);  // Conv, Linear and Pool.
CallPtr lower_half_mean(const PreparedStep& step, CpuContext& cpu);
CallPtr lower_half_unary(const PreparedStep& step, CpuContext& cpu);  // Also casts to and from f32.
CallPtr lower_half_binary(const PreparedStep& step, CpuContext& cpu);

// Whether each of those would serve a step if its f32 values were f16, as far as is known before its shapes
// are.
bool will_take_half_layer(const Program& program, const Step& step, const CpuContext& cpu);
bool will_take_half_mean(const Program& program, const Step& step, const CpuContext& cpu);
bool will_take_half_unary(const Program& program, const Step& step, const CpuContext& cpu);
bool will_take_half_binary(const Program& program, const Step& step, const CpuContext& cpu);

struct HalfLowering {
  Lowering lower;
  bool (&will_take)(const Program& program, const Step& step, const CpuContext& cpu);

  CallPtr operator()(const PreparedStep& step, CpuContext& cpu) const { return lower(step, cpu); }
};

inline constexpr HalfLowering kHalfLowerings[] = {
    {lower_half_layer, will_take_half_layer},
    {lower_half_mean, will_take_half_mean},
    {lower_half_unary, will_take_half_unary},
    {lower_half_binary, will_take_half_binary},
};

// If the call writes a narrowed value, makes it throw OutOfHalfRange when that does not fit.
CallPtr watch_half_range(CallPtr call, CpuContext& cpu);

}  // namespace onnxplan::cpu
