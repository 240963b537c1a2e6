#include "compiler/calibrate/calibrate.h"

#include "compiler/calibrate/decoding.h"
#include "compiler/calibrate/float_layers.h"
#include "compiler/calibrate/layer_noise.h"
#include "compiler/calibrate/trials.h"
#include "compiler/mutators/integer_nodes.h"
#include "compiler/mutators/layer.h"

namespace onnxplan::compiler {
namespace {

void require_float_layers(const Inventory& model) {
  // Quantized weights alone are no obstacle, but rounding each layer twice would only add noise.
  for (const Inventory::NodeEntry& entry : model.nodes()) {
    const std::optional<Layer> layer = Layer::of(entry.node);
    if (layer && producer<ops::ToFloat>(layer->weights) && producer<ops::ToFloat>(layer->x)) {
      invalid("{} is quantized already: the model needs no calibration to run in 8 bits",
              describe(entry.node->op, name_of(*entry.node)));
    }
  }
}

void warn(const CalibrationReport& report, const Trial& first, const CalibrationOptions& options) {
  const auto kept = std::ranges::count_if(report.layers, &CalibrationReport::Layer::is_kept_float);
  if (kept > 0 && !options.least_decibels) {
    const CalibrationReport::Part worst = std::ranges::min(first.parts, {}, &CalibrationReport::Part::worst);
    options.log.write(Log::Level::kWarning,
                      "{} of {} layers stay float: with all in 8 bits, {} had only {:.1f} dB", kept,
                      report.layers.size(), worst.description(), worst.worst());
  }
  if (kept == std::ssize(report.layers))
    options.log.write(Log::Level::kWarning, "calibration made no layer 8-bit");
  if (const auto* worst = report.worst_part(); worst && worst->worst() < kSoundDecibels) {
    options.log.write(Log::Level::kWarning, "{} has only {:.1f} dB, so expect wrong answers",
                      worst->description(), worst->worst());
  }
}

CalibrationReport calibrate(Graph& graph, const PassManager& finishing, Samples& samples,
                            const CalibrationOptions& options) {
  const Inventory model(graph);
  require_float_layers(model);
  const OutputParts judged(model, graph);
  require(
      !options.least_decibels || !judged.parts.empty(),
      "no float output of the model follows from a layer, so there is no signal-to-noise ratio to measure");
  NodeSet in_float = nodes_named_by(model, options.keep_float);
  in_float.merge(decoding_nodes(model));

  const Statistics statistics = gather_statistics(model, graph, samples);
  const Ranges ranges = choose_ranges(model, statistics, options.ranges);
  add_nodes_without_ranges(model, ranges, options.log, in_float);
  add_nodes_with_unlike_parts(model, ranges, in_float);

  const OutputMeter meter(graph, judged, statistics, finishing, samples);
  const Trials trials(model, statistics, meter);
  const Trial first = trials.with_best_ranges({ranges, in_float}, options.ranges);
  const std::vector<LayerNoise> layers = measure_layers(graph, statistics, first.recipe, samples);
  const bool passes = first.worst() >= options.least_decibels.value_or(kSoundDecibels);
  const Trial chosen =
      passes ? first : trials.with_culprits_in_float(first.recipe, layers, options.least_decibels);

  const ByteRegion region(model, chosen.recipe.in_float);
  CalibrationReport report{.parts = chosen.parts, .share_in_bytes = trials.share_in_bytes(chosen.recipe)};
  for (const LayerNoise& layer : layers) {
    const Node& node = *model.nodes()[layer.node].node;
    report.layers.push_back(
        {name_of(node), std::string(node.op.label()), layer.decibels, !region.holds(layer.node)});
  }
  warn(report, first, options);
  quantize(graph, statistics, chosen.recipe);
  return report;
}

}  // namespace

std::string CalibrationReport::Part::description() const {
  return name.empty() ? text("'{}'", whole) : text("the part '{}' of '{}'", name, whole);
}

const CalibrationReport::Part* CalibrationReport::worst_part() const {
  return parts.empty() ? nullptr : &*std::ranges::min_element(parts, {}, &Part::worst);
}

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
