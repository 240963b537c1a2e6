#pragma once

#include "compiler/calibrate/options.h"
#include "compiler/calibrate/samples.h"
#include "compiler/compile.h"

namespace onnxplan::compiler {

// Signal-to-noise ratios on the samples. With no noise at all, one is infinite.
struct CalibrationReport {
  struct Layer {
    std::string name;
    std::string op;
    double decibels = 0;         // If it alone ran in 8 bits.
    bool is_kept_float = false;  // To reach least_decibels.
  };
  struct Output {
    std::string name;
    double decibels = 0;
  };

  std::vector<Layer> layers;    // Worst first.
  std::vector<Output> outputs;  // The float ones, of the finished plan.
};

// Like compile(), with a quantizer that takes its numbers from running the float graph on the samples.
CalibrationReport compile_calibrated(Graph& graph, CompileOptions options, Samples& samples,
                                     const CalibrationOptions& calibration);

// What reports call a node: many files name only the outputs.
const std::string& name_of(const Node& node);

}  // namespace onnxplan::compiler
