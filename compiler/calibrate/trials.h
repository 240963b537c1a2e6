#pragma once

#include "compiler/calibrate/layer_noise.h"
#include "compiler/calibrate/output_noise.h"

namespace onnxplan::compiler {

// A recipe, and what its plan gives.
struct Trial {
  Recipe recipe;
  std::vector<CalibrationReport::Part> parts;

  double worst() const { return worst_of(parts); }
};

// Chooses among recipes by running their plans. It borrows all that it is given.
class Trials {
 public:
  Trials(const Inventory& model, const Statistics& statistics, const OutputMeter& meter)
      : model_(model), statistics_(statistics), meter_(meter) {}

  // The recipe as it is, or with ranges that clip nothing. Its own were chosen by `rule`.
  Trial with_best_ranges(const Recipe& recipe, RangeRule rule) const;
  // For a recipe that is too noisy. With no figure asked for, the plan becomes sound with a margin.
  Trial with_culprits_in_float(const Recipe& recipe, const std::vector<LayerNoise>& layers,
                               std::optional<double> asked) const;

  double share_in_bytes(const Recipe& recipe) const;  // Of the layers' multiply-adds.

 private:
  Recipe keeping(Recipe recipe, const NodeSet& layers) const;
  size_t count_cheap(const Recipe& recipe, const std::vector<NodeIndex>& suspects) const;

  const Inventory& model_;
  const Statistics& statistics_;
  const OutputMeter& meter_;
};

}  // namespace onnxplan::compiler
