#pragma once

#include <algorithm>

#include "compiler/calibrate/options.h"
#include "compiler/calibrate/samples.h"
#include "compiler/compile.h"

namespace onnxplan::compiler {

// With more noise than this in some part of an output, a plan has lost its answers.
inline constexpr double kSoundDecibels = 15;

// Signal-to-noise ratios on the samples. With no noise at all, one is infinite.
struct CalibrationReport {
  struct Layer {
    std::string name;
    std::string op;
    double decibels = 0;         // If it alone ran in 8 bits.
    bool is_kept_float = false;  // To reach the least ratio.
  };
  // An output of the finished plan, what a decision in it reads, or a part of either.
  struct Part {
    std::string whole;
    std::string name;  // Empty for the whole.
    double decibels = 0;
    std::optional<double> peak_decibels;  // On its largest values.

    double worst() const { return std::min(decibels, peak_decibels.value_or(decibels)); }
    std::string description() const;
  };

  std::vector<Layer> layers;  // Worst first.
  std::vector<Part> parts;
  double share_in_bytes = 0;  // Of the multiply-adds in layers with weights.

  const Part* worst_part() const;  // Null if there is none.
};

// Like compile(), with a quantizer that takes its numbers from running the float graph on the samples.
CalibrationReport compile_calibrated(Graph& graph, CompileOptions options, Samples& samples,
                                     const CalibrationOptions& calibration);

// What reports call a node: many files name only the outputs.
const std::string& name_of(const Node& node);

}  // namespace onnxplan::compiler
