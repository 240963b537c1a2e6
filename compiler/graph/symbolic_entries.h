#pragma once

#include "compiler/graph/graph.h"

namespace onnxplan::compiler {

// Follows shape arithmetic on dynamic sizes: the entries of each of a node's outputs, whose `types` are small
// and static. Empty if the node is not one that can be followed.
std::vector<std::vector<Dim>> symbolic_entries(const Node& node, std::span<const TensorType> types);

}  // namespace onnxplan::compiler
