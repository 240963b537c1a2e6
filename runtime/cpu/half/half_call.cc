#include "runtime/cpu/half/half_call.h"

#include "runtime/cpu/half/lowerings.h"
#include "runtime/os/processor.h"

namespace onnxplan::cpu {

const kernels::HalfKernels* choose_half_kernels([[maybe_unused]] kernels::Isa isa, bool emulates) {
  if constexpr (!kernels::is_kept("f16")) return nullptr;
#if defined(__aarch64__)
  if (os::has_half_arithmetic() && isa >= std::min(kernels::Isa::kDot, os::best_isa()))
    return &kernels::half::kHalfKernels;
#elif defined(__x86_64__)
  if (emulates && os::can_emulate_halves()) return &kernels::half::kHalfKernels;
#endif
  if (emulates) unsupported("emulating f16 arithmetic takes an x86 processor with AVX2");
  return nullptr;
}

HalfCall::HalfCall(const PreparedStep& step, std::string_view method, CpuContext& cpu)
    : Call(step, "half " + std::string(method)), kernels_(*cpu.halves), pool_(cpu.pool) {}

bool is_half(const PreparedValue* value, const CpuContext& cpu) {
  return value != nullptr && value->element == ElementType::kF16 && value->size() != 0 &&
         cpu.halves != nullptr;
}

bool is_half(const PreparedStep& step, const CpuContext& cpu) {
  const auto fits = [&](const PreparedValue* value) { return value == nullptr || is_half(value, cpu); };
  return is_half(step.output(), cpu) && std::ranges::all_of(step.inputs, fits) &&
         std::ranges::all_of(step.outputs, fits);
}

HalfSource half_source_of(const PreparedValue* value) {
  return value != nullptr ? HalfSource{value->data<Half>(), static_cast<size_t>(value->pitch)} : HalfSource{};
}

HalfDestination half_destination_of(const PreparedValue* value) {
  return {value->data<Half>(), static_cast<size_t>(value->pitch)};
}

}  // namespace onnxplan::cpu
