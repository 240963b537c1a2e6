#pragma once

#include "compiler/calibrate/quantizer.h"

namespace onnxplan::compiler {

struct LayerNoise {
  NodeIndex node = 0;
  double decibels = 0;
};

// The signal-to-noise ratio of each layer that would become 8-bit, worst first. Each starts from exact inputs
// and rounds them, its weights and its output: noise that it inherited would always blame the last layers.
std::vector<LayerNoise> measure_layers(const Graph& graph, const Statistics& statistics, const Recipe& recipe,
                                       Samples& samples);

}  // namespace onnxplan::compiler
