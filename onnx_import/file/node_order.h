#pragma once

#include "onnx_import/file/model.h"

namespace onnxplan::importer::file {

// Puts each node after those that it or its bodies read, and fills in `outer_names`. Nodes that are in order
// stay as they are. The bodies must have been through this already. Refuses a cycle.
void order_nodes(Graph& graph);

}  // namespace onnxplan::importer::file
