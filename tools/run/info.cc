#include "tools/run/info.h"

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
    if (executor.gpu_has_folded(program.value(step.outputs.front()))) listed.target = "folded";
    listed.is_widened = step.hints.half && listed.type.element == ElementType::kF32;
    if (listed.is_widened) listed.type.element = ElementType::kF16;
    for (size_t index = 0; index < step.bodies.size(); ++index) {
      list_steps(step.bodies[index], executor, depth + 1, index, report);
    }
  }
}

// Only a run reaches the segments after the first, and so tells which side their steps take.
void place_later_steps(const Program& program, const RunArguments& arguments, Executor& executor) {
  try {
    const InputData inputs = gather_inputs(program, arguments.inputs, arguments.executor.limits);
    inputs.give_to(executor);
    executor.run();
  } catch (const Error& error) {
    arguments.executor.log.write(Log::Level::kWarning,
                                 "steps that a trial run did not reach are listed as cpu: {}", error.what());
  }
}

void measure_arena(const Program& program, const RunArguments& arguments, Executor& executor,
                   InfoReport& report) {
  const bool inputs_are_given = !arguments.inputs.sources.empty() || !arguments.inputs.shapes.empty();
  if (!inputs_are_given && executor.prepare()) {
    report.arena_bytes = executor.arena_bytes();
    return;
  }
  try {
    const InputData inputs = gather_inputs(program, arguments.inputs, arguments.executor.limits);
    inputs.give_to(executor);
    executor.prepare();
    report.arena_bytes = executor.arena_bytes();
    report.arena_inputs = inputs.describe(program);
  } catch (const Error&) {
    if (inputs_are_given) throw;  // Otherwise the stand-in sizes do not suit the model, which is no fault.
  }
}

}  // namespace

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
  for (const StateTie& tie : program.states)
    report.states.push_back({report.outputs[tie.output].name, report.inputs[tie.input].name});
  report.recipe = annotations_of(program).recipe;
  report.labels = annotations_of(program).labels;
  report.sample_rate = annotations_of(program).sample_rate;
  report.output_sample_rate = annotations_of(program).output_sample_rate;
  measure_arena(program, arguments, executor, report);
  if (executor.gpu_times()) place_later_steps(program, arguments, executor);
  list_steps(executor.program(), executor, 0, 0, report);
  return report;
}

}  // namespace onnxplan::tools
