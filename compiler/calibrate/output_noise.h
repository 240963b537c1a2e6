#pragma once

#include "compiler/calibrate/calibrate.h"
#include "compiler/calibrate/output_parts.h"
#include "compiler/calibrate/quantizer.h"

namespace onnxplan {
class Plan;
}

namespace onnxplan::compiler {

// Compares real 8-bit plans of a graph with its float plan. It borrows all that it is given.
class OutputMeter {
 public:
  // `finishing` holds the mutators that follow the quantizer.
  OutputMeter(const Graph& graph, const OutputParts& judged, const Statistics& statistics,
              const PassManager& finishing, Samples& samples);

  // Runs one sample in every `stride`.
  std::vector<CalibrationReport::Part> measure(const Recipe& recipe, std::string_view purpose,
                                               size_t stride = 1) const;

 private:
  void show_parts(Graph& graph, const Inventory& model) const;
  std::shared_ptr<const Plan> finish(std::unique_ptr<Graph> graph) const;

  const Graph& graph_;
  const OutputParts& judged_;
  const Statistics& statistics_;
  const PassManager& finishing_;
  Samples& samples_;
  // After the model's outputs come the parts, and then what the other plan is given.
  std::shared_ptr<const Plan> float_plan_;
};

// In decibels, and infinite if there are no parts.
double worst_of(std::span<const CalibrationReport::Part> parts);

}  // namespace onnxplan::compiler
