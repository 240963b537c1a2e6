#pragma once

#include <cfenv>
#include <cstdint>

namespace onnxplan::os {

// While one lives, this thread rounds to nearest, keeps denormals and traps on nothing, whatever the app has
// chosen. The app's mode and its exception flags then return. A thread starts in its creator's mode.
class WholeFloatMode {
 public:
  WholeFloatMode();
  WholeFloatMode(const WholeFloatMode&) = delete;
  WholeFloatMode& operator=(const WholeFloatMode&) = delete;
  ~WholeFloatMode();

 private:
  std::fenv_t callers_{};
#if defined(__aarch64__)
  uint64_t callers_other_bits_ = 0;
#endif
};

#if defined(__x86_64__)
// The same for our own arithmetic, which never uses the x87. A tiny model would notice saving its state.
class StandardFloatMode {
 public:
  StandardFloatMode();
  StandardFloatMode(const StandardFloatMode&) = delete;
  StandardFloatMode& operator=(const StandardFloatMode&) = delete;
  ~StandardFloatMode();

 private:
  unsigned callers_;
};
#else
using StandardFloatMode = WholeFloatMode;
#endif

}  // namespace onnxplan::os
