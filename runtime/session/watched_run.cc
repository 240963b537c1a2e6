#include "runtime/session/watched_run.h"

#include <deque>
#include <set>

#include "runtime/ops/control/watch.h"
#include "runtime/tensor/strides.h"

namespace onnxplan {
namespace {

// A copy, with any transposition of the compiler's undone.
Tensor copied(const Tensor& stored, const Axes& axes, Buffer& memory) {
  require(axes.empty() || axes.size() == stored.rank(), "{} cannot have {} transposed axes", stored.type(),
          axes.size());
  const Strides dense = dense_strides(stored.extents);
  Extents extents = stored.extents;
  Strides strides = dense;
  for (size_t axis = 0; axis < axes.size(); ++axis) {
    extents[axes[axis]] = stored.extents[axis];
    strides[axes[axis]] = dense[axis];
  }
  void* elements = memory.reserve(stored.bytes());
  copy_strided(size_of(stored.element), extents, stored.data, strides, elements, dense_strides(extents));
  return {stored.element, extents, elements};
}

// A step writes a new value in place of each named one, and a Watch then writes the named one.
void add_watches(Program& program, bool keeps_half, const Watcher& watcher) {
  for (Step& step : std::exchange(program.steps, {})) {
    step.hints.half &= keeps_half;
    for (Program& body : step.bodies) add_watches(body, keeps_half, watcher);
    std::vector<Step> watches;
    for (ValueId& output : step.outputs) {
      const PlanValue value = program.value(output);
      if (value.name.empty()) continue;
      const ValueId named = std::exchange(output, static_cast<ValueId>(program.values.size()));
      program.values.push_back(value);
      const auto show = [&watcher, value, op = step.op](const Tensor& tensor, const Tensor*) {
        watcher(value, op, tensor);
      };
      watches.push_back({.op = ops::Watch{show}, .name = value.name, .inputs = {output}, .outputs = {named}});
    }
    program.steps.push_back(std::move(step));
    program.steps.insert(program.steps.end(), watches.begin(), watches.end());
  }
}

}  // namespace

void run_and_watch(Executor& executor, const Program& planned, ExecutorOptions options,
                   const Watcher& watcher) {
  // The run replaces the states, and may overwrite an input that was an output.
  std::deque<Buffer> memory;
  std::vector<std::optional<Tensor>> inputs;
  std::set<std::string_view> seen;
  for (size_t index = 0; index < planned.inputs.size(); ++index) {
    const std::optional<Tensor> input = executor.input(index);
    inputs.push_back(input ? std::optional(copied(*input, {}, memory.emplace_back())) : std::nullopt);
    seen.insert(planned.value(planned.inputs[index]).name);
  }
  executor.run();

  Buffer& turned = memory.emplace_back();
  const Watcher show_once = [&](const PlanValue& value, const Op& op, const Tensor& tensor) {
    if (seen.insert(value.name).second)
      watcher(value, op, value.transposed_by.empty() ? tensor : copied(tensor, value.transposed_by, turned));
  };
  Program program = planned;
  // If the run had to start again in fp32, its first attempt is not the one to show.
  add_watches(program, executor.computes_in_half(), show_once);
  options.log = {};
  Executor second(program, options);
  for (size_t index = 0; index < inputs.size(); ++index) {
    if (inputs[index]) second.set_input(index, *inputs[index]);
  }
  second.run();
}

}  // namespace onnxplan
