#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace onnxplan::tools {

// The names of a model's classes, in its order. The text has one a line, with or without the class's number
// before or after it, or is JSON: a list, or an object of the numbers and names, either way round.
std::vector<std::string> decode_labels(std::string_view bytes);

}  // namespace onnxplan::tools
