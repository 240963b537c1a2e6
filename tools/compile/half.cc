#include "tools/compile/half.h"

#include "compiler/calibrate/overflow.h"
#include "tools/compile/sample_files.h"
#include "tools/console/console.h"

namespace onnxplan::tools {

void compile_to_half(compiler::Graph& graph, compiler::CompileOptions options,
                     const CalibrationArguments& arguments) {
  std::optional<SampleFiles> samples;
  if (!arguments.samples.empty()) samples.emplace(arguments.samples, graph);
  for (const compiler::Overflow& step : compiler::compile_to_half(
           graph, std::move(options), arguments.options.keep_float, samples ? &*samples : nullptr)) {
    print_note(step.largest > 1
                   ? text("{} '{}' stays f32: its values reach {:.0f}, and f16 ends at 65504", step.op,
                          step.name, step.largest)
                   : text("{} '{}' stays f32: its values reach only {:.2g}, and f16 loses digits below 6e-05",
                          step.op, step.name, step.largest));
  }
}

}  // namespace onnxplan::tools
