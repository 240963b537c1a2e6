#pragma once

#include "compiler/calibrate/calibrate.h"
#include "compiler/calibrate/quantizer.h"

namespace onnxplan {
class Plan;
}

namespace onnxplan::compiler {

// Compares real 8-bit plans of a graph with its float plan. It borrows all that it is given.
class OutputMeter {
 public:
  // `finishing` holds the mutators that follow the quantizer.
  OutputMeter(const Graph& graph, const Statistics& statistics, const PassManager& finishing,
              Samples& samples);

  std::vector<CalibrationReport::Output> measure(const NodeSet& in_float, std::string_view purpose) const;

 private:
  std::shared_ptr<const Plan> finish(std::unique_ptr<Graph> graph) const;

  const Graph& graph_;
  const Statistics& statistics_;
  const PassManager& finishing_;
  Samples& samples_;
  std::shared_ptr<const Plan> float_plan_;
};

}  // namespace onnxplan::compiler
