#pragma once

#include "compiler/calibrate/byte_region.h"
#include "compiler/calibrate/ranges.h"

namespace onnxplan::compiler {

// What calibration chooses.
struct Recipe {
  Ranges ranges;
  NodeSet in_float;
};

// Inserts conversions around the nodes of the ByteRegion, and corrects the layers' biases for the rounding of
// their weights. The graph is the one that was measured, or a copy of it.
void quantize(Graph& graph, const Statistics& statistics, const Recipe& recipe);

}  // namespace onnxplan::compiler
