#pragma once

#include "runtime/plan/program.h"

namespace onnxplan {

// Checks how the steps are wired: every value exists, is written once and before it is read, bodies fit their
// steps, and only weights are packed. Shapes are checked by the operators' rules whenever an executor
// prepares.
void check_program(const Program& program);

}  // namespace onnxplan
