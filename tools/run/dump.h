#pragma once

#include "tools/reports/reports.h"
#include "tools/run/inputs.h"

namespace onnxplan::tools {

// Writes each of the model's tensors that the plan computes as a .npy file, and lists them in index.json.
DumpReport dump_tensors(Runner& runner, const Model& model, const RunArguments& arguments,
                        const InputData& inputs);

}  // namespace onnxplan::tools
