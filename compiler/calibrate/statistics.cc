#include "compiler/calibrate/statistics.h"

#include <algorithm>

#include "compiler/calibrate/probe.h"
#include "compiler/calibrate/weights.h"
#include "compiler/mutators/layer.h"
#include "compiler/quantize/constants.h"
#include "compiler/quantize/integer_nodes.h"
#include "runtime/ops/normalization/softmax.h"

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

bool only_moves(const Node& node) {
  return node.op.signature().role == Role::kReshapes || node.op.signature().role == Role::kMoves;
}

// Here the largest values are the answer, however rare: clipping them would turn a winner into a tie.
bool holds_scores(const Value* value) {
  return std::ranges::any_of(value->uses, [](const Use& use) {
    return !use.node || use.node->op.as<ops::Softmax>() ||
           (only_moves(*use.node) && holds_scores(use.node->output()));
  });
}

}  // namespace

Statistics gather_statistics(const Graph& graph, Samples& samples, RangeRule rule) {
  Probe probe(graph);
  const Inventory& model = probe.inventory();
  std::vector<bool> may_clip;
  for (const Inventory::ValueEntry& entry : model.values())
    may_clip.push_back(rule == RangeRule::kLeastError && !holds_scores(entry.value));

  std::map<NodeIndex, ChannelMeans> shifts;
  for (NodeIndex index = 0; index < model.nodes().size(); ++index) watch_weight_errors(probe, index, shifts);
  std::vector<Histogram> histograms(model.values().size());
  for (ValueIndex index = 0; index < histograms.size(); ++index) {
    const Value& value = *model.values()[index].value;
    if (value.element() != ElementType::kF32 || value.is_known()) continue;
    probe.watch(index, [&histogram = histograms[index]](const Tensor& tensor, const Tensor*) {
      histogram.add(tensor.view<float>());
    });
  }
  probe.run(samples, "measuring ranges");

  Statistics statistics;
  for (ValueIndex index = 0; index < histograms.size(); ++index) {
    const Histogram& histogram = histograms[index];
    std::optional<Range>& range = statistics.ranges.emplace_back();
    if (!histogram.is_empty()) range = may_clip[index] ? histogram.least_error_range() : histogram.extremes();
  }
  for (const auto& [index, shift] : shifts) statistics.mean_shifts[index] = shift.means();
  return statistics;
}

}  // namespace onnxplan::compiler
