#pragma once

#include "compiler/calibrate/layer_noise.h"
#include "compiler/calibrate/output_noise.h"

namespace onnxplan::compiler {

// Orders the 8-bit layers by the noise that each brings to the outputs, for the time that it saves.
//
// A layer's own noise does not tell that: a deep network may amplify an early layer's a thousandfold. A trial
// for each layer would take too long, so neighbours are tried together, and share the result by their own
// noise.
std::vector<NodeIndex> rank_suspects(const Inventory& model, const Statistics& statistics,
                                     const Recipe& recipe, std::vector<LayerNoise> layers,
                                     const OutputMeter& meter);

}  // namespace onnxplan::compiler
