#pragma once

#include <random>

#include "runtime/plan/program.h"
#include "tools/arrays/array.h"

namespace onnxplan::tools {

// The same data on every machine. A dynamic first axis gets the size 1, and any other 128.
Array random_array(const PlanValue& input, const Limits& limits, std::mt19937& random);

}  // namespace onnxplan::tools
