#pragma once

#include "runtime/cpu/machine/cpu_context.h"
#include "runtime/exec/backend.h"

namespace onnxplan::cpu {

class CpuBackend final : public Backend {
 public:
  CpuBackend(kernels::Isa isa, size_t threads, const kernels::HalfKernels* halves, bool reference_kernels)
      : context_(isa, threads, halves), reference_kernels_(reference_kernels) {}

  std::unique_ptr<Call> lower(std::span<const PreparedStep> upcoming) override;
  void rearrange(Segment& segment) const override;
  bool prefers_half(const Program& program, const Step& step) const override;

  const CpuContext& context() const { return context_; }

 private:
  CallPtr find_call(std::span<const PreparedStep> upcoming);

  CpuContext context_;
  bool reference_kernels_;
};

}  // namespace onnxplan::cpu
