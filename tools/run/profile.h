#pragma once

#include "tools/reports/reports.h"
#include "tools/runner/runner.h"

namespace onnxplan::tools {

// Times every call of warm runs. A step's time is its median over the runs.
ProfileReport profile(Runner& runner, std::optional<size_t> runs, bool keeps_events);

}  // namespace onnxplan::tools
