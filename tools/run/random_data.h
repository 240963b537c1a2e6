#pragma once

#include <random>

#include "tools/arrays/array.h"
#include "tools/runner/model.h"

namespace onnxplan::tools {

// The same data on every machine. A dynamic first axis gets the size 1, and any other 128.
Array random_array(const Port& input, const Limits& limits, std::mt19937& random);

}  // namespace onnxplan::tools
