#include "tools/run/info.h"

#include "runtime/os/processor.h"
#include "tools/run/inputs.h"

namespace onnxplan::tools {
namespace {

void list_steps(const Program& program, const Executor& executor, size_t depth, size_t body,
                InfoReport& report) {
  for (const Step& step : program.steps) {
    report.steps.push_back({.op = step.op.label(),
                            .name = step.name,
                            .definition = to_string(step.op),
                            .target = to_string(executor.target_of(step)),
                            .type = program.value(step.outputs.front()).type,
                            .depth = depth,
                            .body = body});
    InfoReport::Step& listed = report.steps.back();
    listed.is_widened = step.hints.half && listed.type.element == ElementType::kF32;
    if (listed.is_widened) listed.type.element = ElementType::kF16;
    for (size_t index = 0; index < step.bodies.size(); ++index) {
      list_steps(step.bodies[index], executor, depth + 1, index, report);
    }
  }
}

std::vector<Array> stand_in_inputs(const Program& program, const RunArguments& arguments) {
  return arguments.inputs.empty() ? random_inputs(program, arguments.shapes, arguments.executor.limits)
                                  : read_inputs(program, arguments.inputs);
}

// Only a run reaches the segments after the first, and so tells which side their steps take.
void place_later_steps(const Program& program, const RunArguments& arguments, Executor& executor) {
  try {
    const std::vector<Array> inputs = stand_in_inputs(program, arguments);
    set_inputs(executor, inputs);
    executor.run();
  } catch (const Error& error) {
    arguments.executor.log.write(Log::Level::kWarning,
                                 "steps that a trial run did not reach are listed as cpu: {}", error.what());
  }
}

void measure_arena(const Program& program, const RunArguments& arguments, Executor& executor,
                   InfoReport& report) {
  const bool inputs_are_given = !arguments.inputs.empty() || !arguments.shapes.empty();
  if (!inputs_are_given && executor.prepare()) {
    report.arena_bytes = executor.arena_bytes();
    return;
  }
  try {
    const std::vector<Array> inputs = stand_in_inputs(program, arguments);
    set_inputs(executor, inputs);
    executor.prepare();
    report.arena_bytes = executor.arena_bytes();
    report.arena_inputs = describe_inputs(program, inputs);
  } catch (const Error&) {
    if (inputs_are_given) throw;  // Otherwise the stand-in sizes do not suit the model, which is no fault.
  }
}

}  // namespace

Placement placement_of(const Executor& executor) {
  return {to_string(executor.target()), os::name_of(executor.isa()), executor.threads()};
}

InfoReport gather_info(const Plan& plan, const RunArguments& arguments) {
  const Program& program = plan.program();
  Executor executor(program, arguments.executor);
  InfoReport report{.placement = placement_of(executor), .weight_bytes = plan.weight_bytes()};
  for (const ValueId id : program.inputs) {
    report.inputs.push_back({program.value(id).name, program.value(id).type});
  }
  for (size_t index = 0; index < program.outputs.size(); ++index) {
    report.outputs.push_back({program.output_names[index], program.value(program.outputs[index]).type});
  }
  measure_arena(program, arguments, executor, report);
  if (executor.target() == Target::kOpenCl) place_later_steps(program, arguments, executor);
  list_steps(executor.program(), executor, 0, 0, report);
  return report;
}

}  // namespace onnxplan::tools
