#pragma once

#include "compiler/calibrate/samples.h"
#include "compiler/compile.h"

namespace onnxplan::compiler {

// A step of an f16 plan that stays in f32.
struct Overflow {
  std::string name;
  std::string op;
  float largest = 0;  // Of the magnitudes that it read and wrote.
};

// Like compile() for an f16 plan, but keeps in f32 the steps that come near f16's limit on the samples.
std::vector<Overflow> compile_to_half(Graph& graph, CompileOptions options, Samples& samples);

}  // namespace onnxplan::compiler
