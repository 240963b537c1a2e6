// onnxrun: runs, times or describes a plan.
#include "runtime/plan/plan.h"
#include "tools/arguments.h"
#include "tools/console/console.h"
#include "tools/run/devices.h"
#include "tools/run/info.h"
#include "tools/run/inputs.h"
#include "tools/run/outputs.h"
#include "tools/run/profile.h"
#include "tools/run/timing.h"

namespace onnxplan::tools {
namespace {

std::vector<Array> gather_inputs(const Program& program, const RunArguments& arguments) {
  if (!arguments.inputs.empty()) return read_inputs(program, arguments.inputs);
  std::vector<Array> inputs = random_inputs(program, arguments.shapes, arguments.executor.limits);
  if (!inputs.empty()) print_note("no -i, so using seeded random data: " + describe_inputs(program, inputs));
  return inputs;
}

void onnxrun(int argc, char** argv) {
  const RunArguments arguments = parse_run_arguments(argc, argv);
  if (arguments.list_devices) return print_result(describe_devices());
  const auto print = [&](const auto& report) {
    print_result(arguments.json ? to_json_text(report) : to_text(report));
  };

  const Stopwatch opening;
  const std::shared_ptr<const Plan> plan = Plan::open(arguments.plan);
  if (arguments.info) return print(gather_info(*plan, arguments));
  const Program& program = plan->program();
  Executor executor(program, arguments.executor);
  const double open_ms = opening.ms();

  const std::vector<Array> inputs = gather_inputs(program, arguments);
  const Stopwatch preparing;
  set_inputs(executor, inputs);
  executor.prepare();
  const double load_ms = open_ms + preparing.ms();

  if (arguments.bench) {
    BenchReport report = bench(executor, arguments.runs);
    report.load_ms = load_ms;
    print(report);
  } else if (arguments.profile) {
    print(profile(executor, arguments.runs));
  } else {
    for (size_t left = arguments.runs.value_or(1); left > 0; --left) executor.run();
    if (arguments.json || !arguments.output_folder) print(summarize_outputs(program, executor));
  }
  if (arguments.output_folder) write_outputs(program, executor, *arguments.output_folder);
}

}  // namespace
}  // namespace onnxplan::tools

int main(int argc, char** argv) {
  return onnxplan::tools::run_command("onnxrun", onnxplan::tools::onnxrun, argc, argv);
}
