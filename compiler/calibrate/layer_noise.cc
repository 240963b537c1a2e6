#include "compiler/calibrate/layer_noise.h"

#include <algorithm>

#include "compiler/calibrate/noise.h"
#include "compiler/calibrate/probe.h"
#include "compiler/graph/copy.h"
#include "compiler/mutators/integer_nodes.h"
#include "compiler/mutators/layer.h"
#include "compiler/mutators/quantized_constants.h"

namespace onnxplan::compiler {
namespace {

Value* rounded_like(Builder& build, Value* floats, const Value* bytes) {
  return to_float(build, build.add(ops::FromFloat{output_like(bytes)}, {floats}));
}

// What `exact` is to a layer that reads `converted` in its place.
Value* rough_input(Builder& build, Value* exact, const Value* converted) {
  const Value* bytes = producer<ops::ToFloat>(converted).input();
  if (!bytes) return converted && converted->is_constant() ? build.graph().add_constant(*converted) : exact;
  if (!bytes->is_constant()) return rounded_like(build, exact, bytes);
  return evaluated(build, to_float(build, build.graph().add_constant(*bytes)));
}

// A converted layer, then any Relu or Clip of its own, and last the FromFloat. Empty if it stayed float.
std::vector<const Node*> steps_to_bytes(const Node& layer) {
  std::vector<const Node*> steps{&layer};
  while (!steps.back()->op.as<ops::FromFloat>()) {
    const std::vector<Use>& uses = steps.back()->output()->uses;
    const Node* next = uses.size() == 1 ? uses[0].node : nullptr;
    if (!next || !(next->op.as<ops::FromFloat>() || next->op.as<ops::Unary>())) return {};
    steps.push_back(next);
  }
  return steps;
}

// Runs a twin beside the layer, which does in floats what its integer step will do.
void watch_twin(Probe& probe, const Inventory& converted, NodeIndex index, bool is_rounded,
                std::map<NodeIndex, Noise>& noises) {
  const Node& layer = *converted.nodes()[index].node;
  const std::vector<const Node*> steps = is_rounded ? steps_to_bytes(layer) : std::vector{&layer};
  // Weights that arrive at run time leave a layer float.
  if (steps.empty() || (Layer::of(&layer) && !producer<ops::ToFloat>(layer.input(ops::kWeights)))) return;
  const auto add_twin = [&](Builder& build) {
    const Node& exact = *probe.inventory().nodes()[index].node;
    std::vector<Value*> inputs;
    for (const Value* input : layer.inputs)
      inputs.push_back(rough_input(build, exact.input(inputs.size()), input));
    Value* result = build.add(layer.op, inputs);
    for (const Node* step : std::span(steps).subspan(1)) result = build.add(step->op, {result});
    return is_rounded ? to_float(build, result) : result;
  };
  const auto compare = [&noise = noises[index]](const Tensor& exact, const Tensor* rough) {
    noise.add(exact, *rough);
  };
  probe.watch(converted.index_of(is_rounded ? *steps.back()->input(0) : *layer.output()), compare, add_twin);
}

}  // namespace

std::vector<LayerNoise> measure_layers(const Graph& graph, const Statistics& statistics, const Recipe& recipe,
                                       Samples& samples) {
  const std::unique_ptr<Graph> copy = copy_graph(graph);
  const Inventory converted(*copy);
  const ByteRegion region(converted, recipe.in_float);
  quantize(*copy, statistics, recipe);

  Probe probe(graph);
  std::map<NodeIndex, Noise> noises;
  for (NodeIndex index = 0; index < converted.nodes().size(); ++index) {
    const Inventory::NodeEntry& entry = converted.nodes()[index];
    if (region.holds(index) && (entry.computes() || entry.embeds()) && converted.layer_of(index) == index)
      watch_twin(probe, converted, index, entry.computes() && region.rounds_result(index), noises);
  }
  probe.run(samples, "measuring each layer");

  std::vector<LayerNoise> layers;
  for (const auto& [index, noise] : noises) layers.push_back({index, noise.decibels()});
  std::ranges::stable_sort(layers, {}, &LayerNoise::decibels);
  return layers;
}

}  // namespace onnxplan::compiler
