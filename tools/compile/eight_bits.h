#pragma once

#include "compiler/compile.h"
#include "tools/arguments/compile_arguments.h"

namespace onnxplan::tools {

// Compiles a float model to 8 bits and names what stays float. Returns calibration's report, if there is one.
std::string compile_to_8_bits(compiler::Graph& graph, compiler::CompileOptions options,
                              const CalibrationArguments& arguments);

}  // namespace onnxplan::tools
