#pragma once

#include "tools/reports/reports.h"
#include "tools/run/inputs.h"

namespace onnxplan::tools {

// Runs `other`, which may be `model` again on another target, and holds each tensor that the two share a
// name for against the first's.
ComparisonReport compare(const Model& model, const Model& other, const RunArguments& arguments,
                         const InputData& inputs);

}  // namespace onnxplan::tools
