#pragma once

#include <memory>

#include "kernels/isa.h"
#include "runtime/cpu/machine/derived_weights.h"
#include "runtime/cpu/machine/thread_pool.h"
#include "runtime/exec/call.h"

namespace onnxplan::kernels {
struct HalfKernels;
}

namespace onnxplan::cpu {

// What the CPU's calls share. It outlives them.
struct CpuContext {
  CpuContext(kernels::Isa isa, size_t threads, const kernels::HalfKernels* halves)
      : isa(isa), halves(halves), pool(threads) {}

  kernels::Isa isa;
  const kernels::HalfKernels* halves;  // Null where nothing is computed in f16.
  ThreadPool pool;
  DerivedWeights weights;
};

// A lowering returns null for steps that it does not serve. One that fuses sees the steps that follow too.
using CallPtr = std::unique_ptr<Call>;
using Lowering = CallPtr (*)(const PreparedStep& step, CpuContext& cpu);
using Fusion = CallPtr (*)(std::span<const PreparedStep> upcoming, CpuContext& cpu);

}  // namespace onnxplan::cpu
