#include "compiler/calibrate/overflow.h"

#include <cmath>

#include "compiler/calibrate/calibrate.h"
#include "compiler/calibrate/float_layers.h"
#include "compiler/calibrate/probe.h"
#include "compiler/mutators/backend/half_precision.h"
#include "runtime/ops/windows/conv.h"
#include "runtime/schedule/precision.h"

namespace onnxplan::compiler {
namespace {

// Inputs that calibration did not see reach further than those that it did.
constexpr float kLargestSafe = kLargestHalf / 2;
constexpr float kSmallestSafe = kSmallestNormalHalf * 2;
// Winograd's transforms add four inputs, and its sums may pass the outputs as much.
constexpr float kWinogradGrowth = 4;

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

// The values that a step would hold in f16, less its constants.
std::vector<const Value*> values_around(const Node& node) {
  std::vector<const Value*> values(node.outputs.begin(), node.outputs.end());
  for (size_t operand = 0; operand < node.inputs.size(); ++operand) {
    const Value* input = node.inputs[operand];
    if (input && !input->is_constant() && narrows_operand(node.op, operand)) values.push_back(input);
  }
  return values;
}

bool may_use_winograd(const Node& node) {
  return node.op.as<ops::Conv>() && node.input(ops::kWeights)->type.has_rank(4) &&
         (node.hints.method == Hints::Method::kAny || node.hints.method == Hints::Method::kWinograd);
}

// Only steps that are marked, and so would otherwise run in f16, are worth naming.
std::vector<Overflow> keep_within_range(const Inventory& model, const std::vector<float>& peaks,
                                        Nodes& kept) {
  std::vector<Overflow> overflows;
  for (const Inventory::NodeEntry& entry : model.nodes()) {
    Node& node = *entry.node;
    if (!node.hints.half) continue;
    for (const Value* value : values_around(node)) {
      const float peak = peaks[model.index_of(*value)];
      if (peak > kLargestSafe || (value->underflow_matters && peak > 0 && peak < kSmallestSafe)) {
        kept.insert(&node);
        overflows.push_back({name_of(node), std::string(node.op.label()), peak});
        break;
      }
      if (peak * kWinogradGrowth > kLargestSafe && may_use_winograd(node))
        node.hints.method = Hints::Method::kGemm;
    }
  }
  return overflows;
}

}  // namespace

std::vector<Overflow> compile_to_half(Graph& graph, CompileOptions options,
                                      const std::vector<std::string>& keep_float, Samples* samples) {
  std::vector<Overflow> overflows;
  options.narrower = half_precision();
  options.narrower->run = [&](Graph& finished) {
    const Inventory model(finished);
    Nodes kept;
    for (const NodeIndex named : nodes_named_by(model, keep_float)) kept.insert(model.nodes()[named].node);
    if (samples) {
      const std::vector<float> peaks = measure_peaks(finished, *samples);
      mark_half_precision(finished, kept);
      overflows = keep_within_range(model, peaks, kept);
    }
    mark_half_precision(finished, kept);
  };
  compile(graph, options);
  return overflows;
}

}  // namespace onnxplan::compiler
