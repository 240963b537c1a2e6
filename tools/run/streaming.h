#pragma once

#include "tools/reports/reports.h"
#include "tools/run/inputs.h"

namespace onnxplan::tools {

// Runs the inputs' stream to its end, padding the last chunk with silence. Files get each output's chunks
// along a new first axis, but only the last value of a state, and a WAV file gets the sound joined up.
// The report is left empty unless `summarizes`.
StreamReport run_stream(const Model& model, Runner& runner, const InputData& inputs,
                        const OutputArguments& files, bool summarizes);

}  // namespace onnxplan::tools
