#include "compiler/calibrate/quantizer.h"

#include "compiler/calibrate/weights.h"
#include "compiler/quantize/constants.h"
#include "compiler/quantize/insert_conversions.h"
#include "runtime/ops/windows/conv.h"

namespace onnxplan::compiler {
namespace {

class MeasuredChoices final : public QuantizationChoices {
 public:
  MeasuredChoices(const Inventory& model, const Statistics& statistics, const NodeSet& in_float)
      : model_(model), statistics_(statistics), in_float_(in_float) {}

  ByteFormat for_activation(const Value& value) override {
    Range range;
    if (value.is_known()) {
      range.widen_to(value.tensor().view<float>());
    } else {
      range = statistics_.ranges[model_.index_of(value)].value_or(Range());
    }
    return {ElementType::kU8, range.in_bytes()};
  }

  ByteFormat for_weights(const Node& layer) override {
    return {ElementType::kI8, weight_quantization(layer.input(ops::kWeights)->tensor())};
  }

  bool keeps_float(const Node& node) override {
    const NodeIndex index = model_.index_of(node);
    return in_float_.contains(index) || in_float_.contains(model_.layer_of(index));
  }

 private:
  const Inventory& model_;
  const Statistics& statistics_;
  const NodeSet& in_float_;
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

void quantize(Graph& graph, const Statistics& statistics, const NodeSet& in_float) {
  const Inventory model(graph);
  for (const auto& [index, shifts] : statistics.mean_shifts) {
    const Inventory::NodeEntry& entry = model.nodes()[index];
    if (!in_float.contains(index)) subtract_from_bias(*entry.owner, *entry.node, shifts);
  }
  MeasuredChoices choices(model, statistics, in_float);
  insert_conversions(graph, choices);
}

}  // namespace onnxplan::compiler
