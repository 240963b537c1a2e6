#pragma once

#include "tools/arguments/run_arguments.h"
#include "tools/reports/reports.h"
#include "tools/runner/model.h"

namespace onnxplan::tools {

// Scores a classifier on a list of pictures, holding one at a time. The list is read through first, so that a
// mistake in it costs no run. A picture that cannot be read is named, and left out of the score.
ValidationReport validate(const Model& model, const RunArguments& arguments);

}  // namespace onnxplan::tools
