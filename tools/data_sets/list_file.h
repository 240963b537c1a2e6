#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "tools/files/words.h"

namespace onnxplan::tools {

// What stands between the cells of a line.
inline constexpr std::string_view kSeparators = " \t,;";

struct ListLine {
  size_t number = 0;       // From 1.
  std::string_view words;  // With no spaces around them.
};

// The lines of UTF-8 text, whatever ends them, less blank ones and a spreadsheet's empty rows.
class ListLines {
 public:
  explicit ListLines(std::string_view bytes);

  std::optional<ListLine> next();

 private:
  std::string_view rest_;
  size_t number_ = 0;
};

// A cell's text, without the quotes and the empty cells that a spreadsheet puts around it.
std::string unquoted(std::string_view cell);

// A table's row, cut at each tab, comma and semicolon outside quotes. Empty cells keep their places.
std::vector<std::string> cells_of(std::string_view line);

// "8", or as a table of floats has it: "8.0", "8e+00".
std::optional<size_t> whole_number(std::string_view word);

}  // namespace onnxplan::tools
