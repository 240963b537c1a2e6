#pragma once

#include <cfenv>

namespace onnxplan::gpu {

// While one lives, the thread has the default floating-point mode, and afterwards again its own. Drivers
// change the mode as they load, build and run, and their compilers expect no traps.
class DefaultFloatMode {
 public:
  DefaultFloatMode() {
    std::fegetenv(&before_);
    std::fesetenv(FE_DFL_ENV);
  }
  DefaultFloatMode(const DefaultFloatMode&) = delete;
  DefaultFloatMode& operator=(const DefaultFloatMode&) = delete;
  ~DefaultFloatMode() { std::fesetenv(&before_); }

 private:
  std::fenv_t before_{};
};

}  // namespace onnxplan::gpu
