#pragma once

#include "compiler/calibrate/statistics.h"

// Which nodes stay float, though they have an integer form.
namespace onnxplan::compiler {

// See CalibrationOptions::keep_float.
NodeSet nodes_named_by(const Inventory& model, const std::vector<std::string>& patterns);

// Where the samples tell nothing of a tensor, any scale would be a guess. Warns of each cause.
void add_nodes_without_ranges(const Inventory& model, const Statistics& statistics, const Log& log,
                              NodeSet& in_float);

// The layers that round what this one reads.
NodeSet layers_that_feed(const Inventory& model, NodeIndex layer);

}  // namespace onnxplan::compiler
