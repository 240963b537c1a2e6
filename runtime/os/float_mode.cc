#include "runtime/os/float_mode.h"

namespace onnxplan::os {

WholeFloatMode::WholeFloatMode() {
  std::fegetenv(&callers_);
  std::fesetenv(FE_DFL_ENV);
}

WholeFloatMode::~WholeFloatMode() { std::fesetenv(&callers_); }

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
