#pragma once

#include <cfenv>

namespace onnxplan::os {

// While one lives, this thread rounds to nearest, keeps denormals and traps on nothing, whatever the app has
// chosen. The app's mode and its exception flags then return. A thread starts in its creator's mode.
class StandardFloatMode {
 public:
  StandardFloatMode();
  StandardFloatMode(const StandardFloatMode&) = delete;
  StandardFloatMode& operator=(const StandardFloatMode&) = delete;
  ~StandardFloatMode();

 private:
#if defined(__x86_64__)
  unsigned callers_;
#else
  std::fenv_t callers_{};
#endif
};

}  // namespace onnxplan::os
