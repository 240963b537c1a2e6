#pragma once

#include "runtime/exec/backend.h"
#include "runtime/exec/executor.h"

namespace onnxplan {

// What a program and all its bodies share within one executor.
struct RunEnvironment {
  Backend& backend;
  Limits limits;
  Log log;
  Scratch scratch;
  Observer* observer = nullptr;
  size_t arena_bytes = 0;

  void run(Call& call) {
    scratch.release();  // A call that failed may have left some taken.
    if (observer != nullptr) observer->before(call);
    call.run(scratch);
    scratch.release();
    if (observer == nullptr) return;
    backend.wait();
    observer->after(call);
  }
};

}  // namespace onnxplan
