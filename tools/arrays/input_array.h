#pragma once

#include <string>

#include "tools/arrays/array.h"

namespace onnxplan::tools {

bool fits(const Extents& extents, const std::optional<Shape>& shape);

// Checks an array from `path` against an input, and converts the types that stand in for the input's.
Array as_input(Array array, const std::string& path, std::string_view name, const TensorType& type);

}  // namespace onnxplan::tools
