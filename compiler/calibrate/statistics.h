#pragma once

#include <map>
#include <optional>

#include "compiler/calibrate/histogram.h"
#include "compiler/calibrate/inventory.h"
#include "compiler/calibrate/options.h"
#include "compiler/calibrate/samples.h"

namespace onnxplan::compiler {

// All that quantizing needs to know of the samples.
struct Statistics {
  // For each value. Nothing where it is no f32, or no sample reached it.
  std::vector<std::optional<Range>> ranges;
  // For layers with constant weights: how far rounding those moves each output channel's mean.
  std::map<NodeIndex, std::vector<float>> mean_shifts;
};

Statistics gather_statistics(const Graph& graph, Samples& samples, RangeRule rule);

}  // namespace onnxplan::compiler
