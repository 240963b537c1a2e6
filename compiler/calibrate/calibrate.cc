#include "compiler/calibrate/calibrate.h"

#include <algorithm>

#include "compiler/calibrate/float_layers.h"
#include "compiler/calibrate/layer_noise.h"
#include "compiler/calibrate/output_noise.h"
#include "compiler/calibrate/search.h"
#include "compiler/mutators/layer.h"
#include "compiler/quantize/integer_nodes.h"

namespace onnxplan::compiler {
namespace {

using OutputRatios = std::vector<CalibrationReport::Output>;

void check_model(const Graph& graph, const Inventory& model, const CalibrationOptions& options) {
  // Quantized weights alone are no obstacle, but rounding each layer twice would only add noise.
  for (const Inventory::NodeEntry& entry : model.nodes()) {
    const std::optional<Layer> layer = Layer::of(entry.node);
    if (layer && producer<ops::ToFloat>(layer->weights) && producer<ops::ToFloat>(layer->x)) {
      invalid("{} is quantized already: the model needs no calibration to run in 8 bits",
              describe(entry.node->op, name_of(*entry.node)));
    }
  }
  const auto is_float_value = [](const Value* value) { return is_float(value->element()); };
  require(!options.least_decibels || std::ranges::any_of(graph.outputs(), is_float_value),
          "the model has no float output on which to measure a signal-to-noise ratio");
}

// The noise of what a layer reads is counted as its own, and goes only if those that feed it are float too.
std::vector<NodeIndex> suspects_in_order(const Inventory& model, const std::vector<LayerNoise>& worst_first) {
  NodeSet unlisted;
  for (const LayerNoise& layer : worst_first) unlisted.insert(layer.node);
  std::vector<NodeIndex> suspects;
  for (const LayerNoise& layer : worst_first) {
    if (unlisted.erase(layer.node) > 0) suspects.push_back(layer.node);
    for (const NodeIndex feeder : layers_that_feed(model, layer.node)) {
      if (unlisted.erase(feeder) > 0) suspects.push_back(feeder);
    }
  }
  return suspects;
}

CalibrationReport calibrate(Graph& graph, const PassManager& finishing, Samples& samples,
                            const CalibrationOptions& options) {
  const Inventory model(graph);
  check_model(graph, model, options);
  NodeSet in_float = nodes_named_by(model, options.keep_float);

  const Statistics statistics = gather_statistics(graph, samples, options.ranges);
  add_nodes_without_ranges(model, statistics, options.log, in_float);
  const std::vector<LayerNoise> layers = measure_layers(graph, statistics, in_float, samples);
  const OutputMeter meter(graph, statistics, finishing, samples);

  CalibrationReport report{.outputs = meter.measure(in_float, "checking the outputs")};
  const auto suffices = [&](const OutputRatios& outputs) {
    return std::ranges::all_of(outputs,
                               [&](const auto& one) { return one.decibels >= *options.least_decibels; });
  };
  if (options.least_decibels && !suffices(report.outputs)) {
    const auto try_keeping = [&](NodeSet kept) {
      kept.insert(in_float.begin(), in_float.end());
      const OutputRatios outputs = meter.measure(kept, "trying layers in float");
      if (suffices(outputs)) report.outputs = outputs;
      return suffices(outputs);
    };
    const std::optional<NodeSet> kept = few_that_suffice(suspects_in_order(model, layers), try_keeping);
    require(kept.has_value(), "the outputs stay below {} dB even in float: they differ from run to run",
            *options.least_decibels);
    in_float.insert(kept->begin(), kept->end());
  }

  for (const LayerNoise& layer : layers) {
    const Node& node = *model.nodes()[layer.node].node;
    report.layers.push_back(
        {name_of(node), std::string(node.op.label()), layer.decibels, in_float.contains(layer.node)});
  }
  if (std::ranges::all_of(report.layers, &CalibrationReport::Layer::is_kept_float))
    options.log.write(Log::Level::kWarning, "calibration made no layer 8-bit");
  quantize(graph, statistics, in_float);
  return report;
}

}  // namespace

CalibrationReport compile_calibrated(Graph& graph, CompileOptions options, Samples& samples,
                                     const CalibrationOptions& calibration) {
  CalibrationReport report;
  const auto run = [&](Graph& float_graph) {
    report = calibrate(float_graph, passes_after_quantizer(options), samples, calibration);
  };
  options.quantizer = Mutator{"calibration", Mutator::Type::kIr, run};
  compile(graph, options);
  return report;
}

const std::string& name_of(const Node& node) { return node.name.empty() ? node.output()->name : node.name; }

}  // namespace onnxplan::compiler
