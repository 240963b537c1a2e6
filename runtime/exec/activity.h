#pragma once

#include <atomic>

#include "runtime/base/error.h"

namespace onnxplan {

// Whether an executor is at work, and whether another thread has asked it to stop. A request never outlives
// the work that it was made of, so a late one cannot spoil the next run.
class Activity {
 public:
  void begin() {
    require(
        phase_.load(std::memory_order_relaxed) == Phase::kIdle,
        "the executor is already running: one thread at a time may use it, and a callback may not run it");
    phase_ = Phase::kRunning;
  }

  // Any thread or signal handler may call this. If it returns true, the work will fail as cancelled.
  bool cancel() {
    Phase expected = Phase::kRunning;
    return phase_.compare_exchange_strong(expected, Phase::kCancelled) || expected == Phase::kCancelled;
  }

  void check() const { fail_if_cancelled(phase_.load(std::memory_order_relaxed)); }
  // The last moment at which a request counts.
  void end() { fail_if_cancelled(phase_.exchange(Phase::kIdle)); }
  void abandon() { phase_ = Phase::kIdle; }

 private:
  enum class Phase : uint8_t { kIdle, kRunning, kCancelled };
  static_assert(std::atomic<Phase>::is_always_lock_free);

  static void fail_if_cancelled(Phase phase) {
    if (phase == Phase::kCancelled) fail(Fault::kCancelled, "the run was cancelled");
  }

  std::atomic<Phase> phase_ = Phase::kIdle;
};

}  // namespace onnxplan
