#include "compiler/calibrate/quantizer.h"

#include "compiler/calibrate/weights.h"
#include "compiler/mutators/quantized_constants.h"
#include "compiler/quantize/insert_conversions.h"
#include "runtime/ops/windows/conv.h"

namespace onnxplan::compiler {
namespace {

class MeasuredChoices final : public QuantizationChoices {
 public:
  MeasuredChoices(const Inventory& model, const Ranges& ranges, const ByteRegion& region)
      : model_(model), ranges_(ranges), region_(region) {}

  ByteFormat for_activation(const Value& value) override {
    return {ElementType::kU8, range_of(model_, ranges_, value).in_bytes()};
  }

  ByteFormat for_weights(const Node& layer) override {
    return {ElementType::kI8, weight_quantization(layer.input(ops::kWeights)->tensor())};
  }

  bool keeps_float(const Node& node) override { return !region_.holds(model_.index_of(node)); }
  bool rounds_result(const Node& node) override { return region_.rounds_result(model_.index_of(node)); }

 private:
  const Inventory& model_;
  const Ranges& ranges_;
  const ByteRegion& region_;
};

void subtract_from_bias(Graph& owner, Node& layer, std::vector<float> shifts) {
  Builder build(owner);
  Value* given = layer.input(ops::kBias);
  const Value* bias = evaluated(build, given);
  if (given && !bias) return;
  for (size_t channel = 0; channel < shifts.size(); ++channel)
    shifts[channel] = (bias ? bias->tensor().get<float>(channel) : 0) - shifts[channel];
  owner.set_input(layer, ops::kBias, build.reals(shifts));
}

}  // namespace

void quantize(Graph& graph, const Statistics& statistics, const Recipe& recipe) {
  const Inventory model(graph);
  const ByteRegion region(model, recipe.in_float);
  for (const auto& [index, shifts] : statistics.mean_shifts) {
    const Inventory::NodeEntry& entry = model.nodes()[index];
    if (region.holds(index)) subtract_from_bias(*entry.owner, *entry.node, shifts);
  }
  MeasuredChoices choices(model, recipe.ranges, region);
  insert_conversions(graph, choices);
}

}  // namespace onnxplan::compiler
