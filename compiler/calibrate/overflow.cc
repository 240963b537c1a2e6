#include "compiler/calibrate/overflow.h"

#include <cmath>

#include "compiler/calibrate/calibrate.h"
#include "compiler/calibrate/probe.h"
#include "compiler/mutators/backend/half_precision.h"
#include "runtime/exec/precision.h"

namespace onnxplan::compiler {
namespace {

// Inputs that calibration did not see reach further than those that it did.
constexpr float kLargestSafe = kLargestHalf / 2;

// The largest finite magnitude in each of the inventory's values.
std::vector<float> measure_peaks(const Graph& graph, Samples& samples) {
  Probe probe(graph);
  std::vector<float> peaks(probe.inventory().values().size());
  for (ValueIndex index = 0; index < peaks.size(); ++index) {
    if (probe.inventory().values()[index].value->element() != ElementType::kF32) continue;
    probe.watch(index, [&peak = peaks[index]](const Tensor& tensor, const Tensor*) {
      for (const float number : tensor.view<float>())
        peak = std::isfinite(number) ? std::max(peak, std::abs(number)) : peak;
    });
  }
  probe.run(samples, "measuring ranges");
  return peaks;
}

float peak_around(const Node& node, const Inventory& model, const std::vector<float>& peaks) {
  float peak = 0;
  for (size_t operand = 0; operand < node.inputs.size(); ++operand) {
    const Value* input = node.inputs[operand];
    if (input && !input->is_constant() && narrows_operand(node.op, operand))
      peak = std::max(peak, peaks[model.index_of(*input)]);
  }
  for (const Value* output : node.outputs) peak = std::max(peak, peaks[model.index_of(*output)]);
  return peak;
}

std::vector<Overflow> mark_within_range(Graph& graph, Samples& samples) {
  const Inventory model(graph);
  const std::vector<float> peaks = measure_peaks(graph, samples);
  // Only steps that would otherwise run in f16 are worth naming.
  mark_half_precision(graph, {});
  Nodes kept;
  std::vector<Overflow> overflows;
  for (const Inventory::NodeEntry& entry : model.nodes()) {
    const float peak = peak_around(*entry.node, model, peaks);
    if (!entry.node->hints.half || peak <= kLargestSafe) continue;
    kept.insert(entry.node);
    overflows.push_back({name_of(*entry.node), std::string(entry.node->op.label()), peak});
  }
  mark_half_precision(graph, kept);
  return overflows;
}

}  // namespace

std::vector<Overflow> compile_to_half(Graph& graph, CompileOptions options, Samples& samples) {
  std::vector<Overflow> overflows;
  options.narrower = half_precision();
  options.narrower->run = [&](Graph& finished) { overflows = mark_within_range(finished, samples); };
  compile(graph, options);
  return overflows;
}

}  // namespace onnxplan::compiler
