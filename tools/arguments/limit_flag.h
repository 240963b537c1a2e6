#pragma once

#include "runtime/base/limits.h"
#include "tools/arguments/command_line.h"

namespace onnxplan::tools {

// --limit NAME=N, which both commands have. The limit on pictures holds for the whole process.
void add_limit_flag(CommandLine& line, Limits& limits);

}  // namespace onnxplan::tools
