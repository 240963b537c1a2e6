#pragma once

#include "runtime/base/limits.h"
#include "runtime/base/log.h"
#include "runtime/exec/activity.h"
#include "runtime/exec/arena.h"
#include "runtime/exec/backend.h"

namespace onnxplan {

// What a program and all its bodies share within one executor.
struct RunEnvironment {
  Backend* backend = nullptr;
  Limits limits;
  Log log;
  MemoryTally tally{limits.arena_bytes};
  Scratch scratch{tally};
  Observer* observer = nullptr;
  Arena arena;
  Activity activity;

  void run(Call& call) {
    activity.check();
    if (observer != nullptr) observer->before(call);
    call.run(scratch);
    scratch.release();
    if (observer == nullptr) return;
    backend->wait();
    observer->after(call);
  }
};

}  // namespace onnxplan
