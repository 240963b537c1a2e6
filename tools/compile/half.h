#pragma once

#include "compiler/compile.h"
#include "tools/arguments/compile_arguments.h"

namespace onnxplan::tools {

// Compiles to an f16 plan, and names the steps that the samples, if there are any, keep in f32.
void compile_to_half(compiler::Graph& graph, compiler::CompileOptions options,
                     const CalibrationArguments& arguments);

}  // namespace onnxplan::tools
