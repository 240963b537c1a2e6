#pragma once

#include <optional>

#include "runtime/session/executor.h"

namespace onnxplan::tools {

// Runs the test_data_set folders in `folder`, or the one that it is, and prints each output's error. Fails if
// an output is wrong. `tolerance` is a share of an output's largest value; the default is in the folder's
// file of that name, if it has one.
void check_data_sets(const Program& program, const std::string& folder, std::optional<double> tolerance,
                     const ExecutorOptions& options);

// Tells the guard of read files which those will be.
void note_test_data(const std::string& folder);

}  // namespace onnxplan::tools
