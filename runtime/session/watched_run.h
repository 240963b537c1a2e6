#pragma once

#include <functional>

#include "runtime/session/executor.h"

namespace onnxplan {

// A named value of the plan, the operator that made it, and its elements in the model's layout.
using Watcher = std::function<void(const PlanValue& value, const Op& op, const Tensor& tensor)>;

// Runs the executor, which was made from `planned` and `options`. Then another repeats that run, and shows
// each named value as it is first computed.
void run_and_watch(Executor& executor, const Program& planned, ExecutorOptions options,
                   const Watcher& watcher);

}  // namespace onnxplan
