#include "compiler/calibrate/suspects.h"

#include <algorithm>
#include <cmath>

namespace onnxplan::compiler {
namespace {

constexpr size_t kMostGroups = 12;
// The order needs no more, and each group runs them all.
constexpr size_t kMostSamples = 16;
// Writing a float and converting it takes about as long as this many multiply-adds.
constexpr double kElementCost = 40;

double noise_share(double decibels) { return std::pow(10, -std::clamp(decibels, -100.0, 200.0) / 10); }

double cost_in_float(const Inventory& model, const Statistics& statistics, NodeIndex layer) {
  const auto product = statistics.multiply_adds.find(layer);
  const double elements = statistics.elements[model.index_of(*model.nodes()[layer].node->output())];
  return 1 + kElementCost * elements + (product != statistics.multiply_adds.end() ? product->second : 0);
}

}  // namespace

std::vector<NodeIndex> rank_suspects(const Inventory& model, const Statistics& statistics,
                                     const Recipe& recipe, std::vector<LayerNoise> layers,
                                     const OutputMeter& meter) {
  std::ranges::sort(layers, {}, &LayerNoise::node);
  std::vector<NodeIndex> products;
  for (const LayerNoise& layer : layers) {
    if (model.nodes()[layer.node].multiplies() || model.nodes()[layer.node].embeds())
      products.push_back(layer.node);
  }
  const size_t groups = std::min(kMostGroups, products.size());
  const size_t stride = (statistics.samples + kMostSamples - 1) / kMostSamples;

  std::map<NodeIndex, double> gains;
  for (size_t group = 0; group < groups; ++group) {
    const NodeIndex first = products[group * products.size() / groups];
    const NodeIndex end = group + 1 < groups ? products[(group + 1) * products.size() / groups] : SIZE_MAX;
    const auto is_member = [&](const LayerNoise& layer) { return layer.node >= first && layer.node < end; };
    Recipe alone = recipe;
    const auto members = static_cast<double>(std::ranges::count_if(layers, is_member));
    double own_noise = 0;
    for (const LayerNoise& layer : layers) {
      if (is_member(layer)) own_noise += noise_share(layer.decibels);
      if (!is_member(layer)) alone.in_float.insert(layer.node);
    }
    const double at_outputs = noise_share(worst_of(meter.measure(alone, "tracing the noise", stride)));
    for (const LayerNoise& layer : layers) {
      if (!is_member(layer)) continue;
      // Half is shared evenly, lest a quiet layer whose noise is amplified come last.
      const double noise = at_outputs * (noise_share(layer.decibels) / own_noise + 1 / members) / 2;
      gains[layer.node] = noise / cost_in_float(model, statistics, layer.node);
    }
  }

  std::vector<NodeIndex> suspects;
  for (const LayerNoise& layer : layers) suspects.push_back(layer.node);
  std::ranges::stable_sort(suspects, std::greater(), [&](NodeIndex layer) { return gains[layer]; });
  return suspects;
}

}  // namespace onnxplan::compiler
