#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace onnxplan::tools {

struct LabelsFile {
  std::vector<std::string> names;  // Of a model's classes, in its order.
  std::string doubt;               // For the user, if the file could also be read another way.
};

// The text has one name a line, with or without the class's number before or after it, or is JSON: a list, or
// an object of the numbers and names, either way round.
LabelsFile decode_labels(std::string_view bytes);

}  // namespace onnxplan::tools
