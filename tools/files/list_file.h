#pragma once

#include <string>
#include <vector>

namespace onnxplan::tools {

struct ListLine {
  size_t number = 0;  // From 1.
  std::string words;  // With no spaces around them.
};

// The lines of a UTF-8 text file that are not blank, whatever ends them. Errors name the path.
std::vector<ListLine> read_list(const std::string& path);

}  // namespace onnxplan::tools
