#pragma once

#include "tests/fuzz/dice.h"
#include "tests/safety/editor/plan_editor.h"

namespace onnxplan::fuzz {

// Changes one field, or a few that belong together. Most such plans still load, and so reach the shape rules
// and the kernels, as few changes of raw bytes do.
void mutate(test::PlanEditor& plan, Dice& dice);

}  // namespace onnxplan::fuzz
