#pragma once

#include <map>
#include <optional>

#include "compiler/calibrate/histogram.h"
#include "compiler/calibrate/inventory.h"
#include "compiler/calibrate/samples.h"

namespace onnxplan::compiler {

// All that quantizing needs to know of the samples.
struct Statistics {
  struct Spread {
    Range extremes;
    Range least_error;
  };

  // For each value. Nothing where it is no f32, or no sample reached it.
  std::vector<std::optional<Spread>> spreads;
  // For layers with constant weights: how far rounding those moves each output channel's mean.
  std::map<NodeIndex, std::vector<float>> mean_shifts;

  size_t samples = 0;
  // Over all samples: for each f32 value, and for each layer.
  std::vector<double> elements;
  std::map<NodeIndex, double> multiply_adds;
};

Statistics gather_statistics(const Inventory& model, const Graph& graph, Samples& samples);

}  // namespace onnxplan::compiler
