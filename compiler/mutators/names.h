#pragma once

#include "compiler/graph/graph.h"

namespace onnxplan::compiler {

// Gives the name of `replaced` to an equal value that has none. The name also reaches back through the
// transposes and conversions that made that value, since those are about to cancel.
void pass_name_on(const Value& replaced, Value* replacement);

}  // namespace onnxplan::compiler
