#include "compiler/calibrate/probe.h"

#include "compiler/graph/copy.h"
#include "compiler/graph/to_program.h"
#include "runtime/ops/control/watch.h"
#include "runtime/session/executor.h"

namespace onnxplan::compiler {

Probe::Probe(const Graph& graph) : graph_(copy_graph(graph)), inventory_(*graph_) {}

void Probe::watch(ValueIndex index, Watcher watcher, const std::function<Value*(Builder&)>& compute_beside) {
  const auto [owner, value] = inventory_.values()[index];
  Builder build(*owner, value->producer ? std::next(value->producer->position) : owner->nodes().begin(),
                value->name);
  Value* beside = compute_beside ? compute_beside(build) : nullptr;
  Node& tap = build.add_node(ops::Watch{std::move(watcher)}, {value, beside}, 1);
  owner->replace_uses(value, tap.output());
  owner->set_input(tap, 0, value);
}

size_t Probe::run(Samples& samples, std::string_view purpose) const {
  const Program program = to_program(*graph_);
  Executor executor(program, {.limits = graph_->limits()});
  size_t count = 0;
  samples.for_each(purpose, [&](std::span<const Tensor> inputs) {
    run_sample(executor, inputs);
    ++count;
  });
  return count;
}

void run_sample(Executor& executor, std::span<const Tensor> inputs) {
  for (size_t index = 0; index < inputs.size(); ++index) executor.set_input(index, inputs[index]);
  executor.run();
}

}  // namespace onnxplan::compiler
