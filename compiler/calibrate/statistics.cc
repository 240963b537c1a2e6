#include "compiler/calibrate/statistics.h"

#include <algorithm>

#include "compiler/calibrate/probe.h"
#include "compiler/calibrate/weights.h"
#include "compiler/mutators/integer_nodes.h"
#include "compiler/mutators/layer.h"
#include "compiler/mutators/quantized_constants.h"

namespace onnxplan::compiler {
namespace {

class ChannelMeans {
 public:
  void add(const Tensor& tensor, ops::Layout layout) {
    const size_t axis = ops::channel_axis(layout, tensor.rank());
    sums_.resize(static_cast<size_t>(tensor.extents[axis]));
    int64_t run = 1;
    for (size_t inner = axis + 1; inner < tensor.rank(); ++inner) run *= tensor.extents[inner];
    const std::span<const float> numbers = tensor.view<float>();
    for (auto number = numbers.begin(); number != numbers.end(); count_ += run) {
      for (double& sum : sums_) {
        for (int64_t at = 0; at < run; ++at) sum += *number++;
      }
    }
  }

  std::vector<float> means() const {
    std::vector<float> means;
    for (const double sum : sums_) means.push_back(static_cast<float>(sum / static_cast<double>(count_)));
    return means;
  }

 private:
  std::vector<double> sums_;
  int64_t count_ = 0;
};

// A layer is linear in its weights, so running it on their rounding errors gives the error of its output,
// with whatever padding and groups do to that.
void watch_weight_errors(Probe& probe, NodeIndex index, std::map<NodeIndex, ChannelMeans>& shifts) {
  const Inventory::NodeEntry& entry = probe.inventory().nodes()[index];
  std::optional<Layer> layer = Layer::of(entry.node);
  if (!layer || !entry.computes() || producer<ops::ToFloat>(layer->weights)) return;
  Builder constants(*entry.owner);
  const Value* weights = evaluated(constants, layer->weights);
  if (!weights || weights->tensor().size() == 0) return;
  layer->weights = constants.constant(rounding_errors(weights->tensor()));
  layer->bias = layer->residual = nullptr;
  layer->activation = {};
  const auto add = [&shifts, index, layout = layer->layout](const Tensor&, const Tensor* errors) {
    shifts[index].add(*errors, layout);
  };
  probe.watch(probe.inventory().index_of(*entry.node->output()), add,
              [&](Builder& build) { return layer->add_to(build); });
}

// Each pixel that a layer writes, or that a transposed one reads, meets every weight once.
double multiply_adds(const Layer& layer, double input_elements, double output_elements) {
  const Extents weights = layer.weights->type.extents();
  const bool spreads = layer.original->op.as<ops::ConvTranspose>() != nullptr;
  const int64_t channels = std::max<int64_t>(spreads ? weights[1] * layer.groups() : weights[0], 1);
  const double pixels = (spreads ? input_elements : output_elements) / static_cast<double>(channels);
  return pixels * static_cast<double>(element_count(weights));
}

}  // namespace

Statistics gather_statistics(const Inventory& model, const Graph& graph, Samples& samples) {
  Probe probe(graph);
  std::map<NodeIndex, ChannelMeans> shifts;
  for (NodeIndex index = 0; index < model.nodes().size(); ++index) watch_weight_errors(probe, index, shifts);
  std::vector<Histogram> histograms(model.values().size());
  std::vector<double> elements(model.values().size());
  for (ValueIndex index = 0; index < histograms.size(); ++index) {
    const Value& value = *model.values()[index].value;
    if (value.element() != ElementType::kF32 || value.is_known()) continue;
    probe.watch(index, [&, index](const Tensor& tensor, const Tensor*) {
      histograms[index].add(tensor.view<float>());
      elements[index] += static_cast<double>(tensor.size());
    });
  }

  Statistics statistics{.samples = probe.run(samples, "measuring ranges"), .elements = elements};
  for (const Histogram& histogram : histograms) {
    std::optional<Statistics::Spread>& spread = statistics.spreads.emplace_back();
    if (!histogram.is_empty()) spread = {histogram.extremes(), histogram.least_error_range()};
  }
  for (const auto& [index, shift] : shifts) statistics.mean_shifts[index] = shift.means();
  const auto seen = [&](const Value* value) {
    return value->is_known() ? 0 : elements[model.index_of(*value)];
  };
  for (NodeIndex index = 0; index < model.nodes().size(); ++index) {
    const Node& node = *model.nodes()[index].node;
    if (const std::optional<Layer> layer = Layer::of(&node); layer && layer->weights->type.is_static())
      statistics.multiply_adds[index] = multiply_adds(*layer, seen(layer->x), seen(node.output()));
  }
  return statistics;
}

}  // namespace onnxplan::compiler
