#pragma once

#include "tools/arguments/run_arguments.h"
#include "tools/reports/reports.h"
#include "tools/runner/model.h"

namespace onnxplan::tools {

// Describes a plan without running it. A dynamic plan's arena is that for the inputs which a run with these
// arguments would get.
InfoReport gather_info(const Model& model, const RunArguments& arguments);

}  // namespace onnxplan::tools
