#include "compiler/calibrate/output_noise.h"

#include "compiler/calibrate/noise.h"
#include "compiler/calibrate/probe.h"
#include "compiler/graph/copy.h"
#include "compiler/plan_writer.h"
#include "runtime/exec/executor.h"
#include "runtime/plan/plan.h"

namespace onnxplan::compiler {

OutputMeter::OutputMeter(const Graph& graph, const Statistics& statistics, const PassManager& finishing,
                         Samples& samples)
    : graph_(graph),
      statistics_(statistics),
      finishing_(finishing),
      samples_(samples),
      float_plan_(finish(copy_graph(graph))) {}

std::vector<CalibrationReport::Output> OutputMeter::measure(const NodeSet& in_float,
                                                            std::string_view purpose) const {
  std::unique_ptr<Graph> trial = copy_graph(graph_);
  quantize(*trial, statistics_, in_float);
  const std::shared_ptr<const Plan> plan = finish(std::move(trial));

  // The float outputs are computed anew each time, since keeping them would take memory for each sample.
  Executor exact(float_plan_->program(), {.limits = graph_.limits()});
  Executor rough(plan->program(), {.limits = graph_.limits()});
  std::map<size_t, Noise> noises;
  samples_.for_each(purpose, [&](std::span<const Tensor> inputs) {
    run_sample(exact, inputs);
    run_sample(rough, inputs);
    for (size_t index = 0; index < graph_.outputs().size(); ++index) {
      if (is_float(exact.output(index).element)) noises[index].add(exact.output(index), rough.output(index));
    }
  });

  std::vector<CalibrationReport::Output> outputs;
  for (const auto& [index, noise] : noises)
    outputs.push_back({graph_.output_names()[index], noise.decibels()});
  return outputs;
}

std::shared_ptr<const Plan> OutputMeter::finish(std::unique_ptr<Graph> graph) const {
  finishing_.run_all(*graph);
  const OwnedTensor bytes = plan_in_memory(*graph);
  return Plan::from_memory({bytes.address(0), bytes.bytes()},
                           {.verify_weights = false, .limits = graph->limits()}, bytes.elements);
}

}  // namespace onnxplan::compiler
