#pragma once

#include "runtime/cpu/layers/layer.h"

namespace onnxplan::cpu {

// With few channels, a padded copy of the input turns each row of taps into one run of numbers.
bool can_stage(const Layer& layer);
inline bool has_few_channels(const Layer& layer) { return layer.inputs < 8 && can_stage(layer); }

// Makes that copy.
Source stage(const Layer& layer, Source in, CpuContext& cpu, Scratch& scratch);
// The layer that reads it. The panels order weights by tap and then by input, so they already suit its
// overlapping, wider pixels.
Layer staged_form(Layer layer);

}  // namespace onnxplan::cpu
