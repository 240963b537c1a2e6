#pragma once

#include "tools/reports/reports.h"

namespace onnxplan::tools {

// Times every call of warm runs. A step's time is its median over the runs, less that of its bodies' steps.
ProfileReport profile(Executor& executor, std::optional<size_t> runs, bool keeps_events);

}  // namespace onnxplan::tools
