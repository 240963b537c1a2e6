#pragma once

#include "kernels/half/half_kernels.h"
#include "runtime/cpu/float/images.h"

namespace onnxplan::cpu {

using kernels::Half;
using kernels::HalfDestination;
using kernels::HalfSource;

// Costs are counted in fp32 multiply-adds.
inline constexpr double kHalfProductCost = 0.5;
inline constexpr double kHalfCost = kElementCost / 2;

// Its kernel's name is "half" and the method.
class HalfCall : public Call {
 protected:
  HalfCall(const PreparedStep& step, std::string_view method, CpuContext& cpu);

  const kernels::HalfKernels& kernels_;
  ThreadPool& pool_;
};

// Whether there are kernels for a value: it is f16 and not empty. Likewise for all of a step's values.
bool is_half(const PreparedValue* value, const CpuContext& cpu);
bool is_half(const PreparedStep& step, const CpuContext& cpu);

// A value as rows along its last axis. An absent one has no data.
HalfSource half_source_of(const PreparedValue* value);
HalfDestination half_destination_of(const PreparedValue* value);

}  // namespace onnxplan::cpu
