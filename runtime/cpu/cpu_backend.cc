#include "runtime/cpu/cpu_backend.h"

#include "runtime/cpu/half/lowerings.h"
#include "runtime/cpu/lowerings.h"

namespace onnxplan::cpu {

std::unique_ptr<Call> CpuBackend::lower(std::span<const PreparedStep> upcoming) {
  if (!reference_kernels_) {
    for (const Fusion fusion : fusions()) {
      if (CallPtr call = fusion ? fusion(upcoming, context_) : nullptr) return call;
    }
    for (const Lowering lowering : lowerings()) {
      if (CallPtr call = lowering ? lowering(upcoming.front(), context_) : nullptr) return call;
    }
  }
  return lower_to_reference(upcoming.front(), context_);
}

bool CpuBackend::prefers_half(const Program& program, const Step& step) const {
  constexpr bool kHasHalfSteps = kernels::is_kept("f16");
  return kHasHalfSteps && !reference_kernels_ && runs_well_in_half(program, step, context_);
}

}  // namespace onnxplan::cpu
