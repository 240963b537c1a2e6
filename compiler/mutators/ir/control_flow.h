#pragma once

#include "compiler/mutators/rewrite.h"
#include "runtime/ops/control/control_flow.h"

// Constant folding's rules for nodes with bodies.
namespace onnxplan::compiler {

// An If whose condition is known becomes the branch that it takes.
Replacement inline_decided_if(NodeView<ops::If> choice, Builder& build);

// Captures that are constant become constants of the bodies, where they can be folded and packed. Those that
// no body reads are dropped.
Replacement move_constants_into_bodies(const Node& node, Builder& build);

}  // namespace onnxplan::compiler
