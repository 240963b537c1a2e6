#pragma once

#include "compiler/graph/graph.h"

namespace onnxplan::compiler {

// The graph in the form that an executor runs. It points into the graph, which must not change meanwhile.
// Constants are plain; the plan writer, which packs as it writes, asks to keep their packing marks.
Program to_program(const Graph& graph, bool keep_packing_marks = false);

}  // namespace onnxplan::compiler
