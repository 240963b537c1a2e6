#include "tools/compile/half.h"

#include "compiler/calibrate/overflow.h"
#include "tools/compile/sample_files.h"
#include "tools/console/console.h"

namespace onnxplan::tools {

void compile_to_half(compiler::Graph& graph, compiler::CompileOptions options,
                     const CalibrationArguments& arguments) {
  if (arguments.samples.empty()) {
    options.narrower = compiler::half_precision();
    compiler::compile(graph, options);
    return;
  }
  SampleFiles samples(arguments.samples, graph);
  for (const compiler::Overflow& step : compiler::compile_to_half(graph, options, samples)) {
    print_note(text("{} '{}' stays f32: its values reach {:.0f}, and f16 ends at 65504", step.op, step.name,
                    step.largest));
  }
}

}  // namespace onnxplan::tools
