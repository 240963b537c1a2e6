#pragma once

#include "compiler/calibrate/samples.h"
#include "compiler/compile.h"

namespace onnxplan::compiler {

// A step of an f16 plan that the samples keep in f32.
struct Overflow {
  std::string name;
  std::string op;
  float largest =
      0;  // The largest magnitude in a tensor that it read or wrote, which is too large or too small.
};

// Like compile() for an f16 plan, but keeps in f32 the steps that `keep_float` names, as in
// CalibrationOptions, and those that come near either end of f16's range on the samples, if there are any.
std::vector<Overflow> compile_to_half(Graph& graph, CompileOptions options,
                                      const std::vector<std::string>& keep_float, Samples* samples);

}  // namespace onnxplan::compiler
