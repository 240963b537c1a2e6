#pragma once

#include "tools/run/reports.h"

// Both of these read the executor's last run.
namespace onnxplan::tools {

OutputsReport summarize_outputs(const Program& program, const Executor& executor);

// Writes output_0.npy, output_1.npy... and makes the folder if need be.
void write_outputs(const Program& program, const Executor& executor, const std::string& folder);

}  // namespace onnxplan::tools
