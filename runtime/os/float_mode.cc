#include "runtime/os/float_mode.h"

namespace onnxplan::os {

WholeFloatMode::WholeFloatMode() {
  std::fegetenv(&callers_);
  std::fesetenv(FE_DFL_ENV);
#if defined(__aarch64__)
  // The C library leaves alone the bits that it does not know: FZ16, DN and AHP among them.
  asm volatile("mrs %0, fpcr" : "=r"(callers_other_bits_));
  if (callers_other_bits_ != 0) asm volatile("msr fpcr, xzr");
#endif
}

WholeFloatMode::~WholeFloatMode() {
#if defined(__aarch64__)
  uint64_t control = 0;
  asm volatile("mrs %0, fpcr" : "=r"(control));
  if (control != callers_other_bits_) asm volatile("msr fpcr, %0" : : "r"(callers_other_bits_));
#endif
  std::fesetenv(&callers_);
}

#if defined(__x86_64__)
StandardFloatMode::StandardFloatMode() : callers_(__builtin_ia32_stmxcsr()) {
  constexpr unsigned kStandard = 0x1f80;
  constexpr unsigned kExceptionFlags = 0x3f;
  if ((callers_ & ~kExceptionFlags) != kStandard) __builtin_ia32_ldmxcsr(kStandard);
}

StandardFloatMode::~StandardFloatMode() {
  if (__builtin_ia32_stmxcsr() != callers_) __builtin_ia32_ldmxcsr(callers_);
}
#endif

}  // namespace onnxplan::os
