#pragma once

#include "compiler/calibrate/ranges.h"

// Which nodes stay float, though they have an integer form.
namespace onnxplan::compiler {

// See CalibrationOptions::keep_float.
NodeSet nodes_named_by(const Inventory& model, const std::vector<std::string>& patterns);

// Where the samples tell nothing of a tensor, any scale would be a guess. Warns of each cause.
void add_nodes_without_ranges(const Inventory& model, const Ranges& ranges, const Log& log,
                              NodeSet& in_float);

// Where one scale would serve parts of unlike range, the narrow part would round to almost nothing. Adds the
// nodes that join or part such tensors, and the layers that read them joined.
void add_nodes_with_unlike_parts(const Inventory& model, const Ranges& ranges, NodeSet& in_float);

// Adds a layer, and the steps that would round what it reads for the sake of other readers.
void keep_in_float(const Inventory& model, NodeIndex layer, NodeSet& in_float);

}  // namespace onnxplan::compiler
