#pragma once

#include "compiler/calibrate/statistics.h"

namespace onnxplan::compiler {

// Inserts conversions around all layers but those `in_float`, and corrects their biases for the rounding of
// their weights. The graph is the one that was measured, or a copy of it.
void quantize(Graph& graph, const Statistics& statistics, const NodeSet& in_float);

}  // namespace onnxplan::compiler
