#include "compiler/calibrate/probe.h"

#include <cstring>

#include "compiler/graph/copy.h"
#include "compiler/graph/to_program.h"
#include "runtime/session/executor.h"

namespace onnxplan::compiler {
namespace {

// No plan holds this operator. It hands its first input on, since an executor drops unread steps.
struct Tap {
  static constexpr Signature kSignature{.name = "Tap", .max_inputs = 2};
  static constexpr Traits kTraits{Role::kRandom, Reach::kAnywhere, Precision::kFull, Effect::kSmall};
  const Probe::Watcher* watcher = nullptr;

  void infer(Operands in, Results out) const { out[0] = in[0].type(); }
  void run(Inputs in, Outputs out, Scratch& /*scratch*/) const {
    (*watcher)(in[0], in.optional(1));
    std::memcpy(out[0].mutable_address(), in[0].data, in[0].bytes());
  }
};

}  // namespace

Probe::Probe(const Graph& graph) : graph_(copy_graph(graph)), inventory_(*graph_) {}

void Probe::watch(ValueIndex index, Watcher watcher, const std::function<Value*(Builder&)>& compute_beside) {
  const auto [owner, value] = inventory_.values()[index];
  Builder build(*owner, value->producer ? std::next(value->producer->position) : owner->nodes().begin(),
                value->name);
  Value* beside = compute_beside ? compute_beside(build) : nullptr;
  Node& tap = build.add_node(Tap{&watchers_.emplace_back(std::move(watcher))}, {value, beside}, 1);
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
