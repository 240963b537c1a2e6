#include "runtime/cpu/cpu_backend.h"

#include "runtime/cpu/half/lowerings.h"
#include "runtime/cpu/lowerings.h"
#include "runtime/schedule/batch_groups.h"

namespace onnxplan::cpu {

std::unique_ptr<Call> CpuBackend::lower(std::span<const PreparedStep> upcoming) {
  CallPtr call = find_call(upcoming);
  if constexpr (kernels::is_kept("f16")) return watch_half_range(std::move(call), context_);
  return call;
}

CallPtr CpuBackend::find_call(std::span<const PreparedStep> upcoming) {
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

void CpuBackend::rearrange(Segment& segment) const {
  // The same for any number of threads: a group's size helps to pick its kernels, and so its rounding.
  constexpr size_t kCacheBytes = size_t{2} << 20;
  if constexpr (kernels::is_kept("Split") && kernels::is_kept("Concat")) {
    if (!reference_kernels_) run_batches_in_groups(segment, kCacheBytes);
  }
}

bool CpuBackend::prefers_half(const Program& program, const Step& step) const {
  constexpr bool kHasHalfSteps = kernels::is_kept("f16");
  return kHasHalfSteps && !reference_kernels_ && runs_well_in_half(program, step, context_);
}

}  // namespace onnxplan::cpu
