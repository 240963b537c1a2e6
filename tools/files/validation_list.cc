#include "tools/files/validation_list.h"

#include <algorithm>

#include "tools/files/picture.h"
#include "tools/files/whole_file.h"

namespace onnxplan::tools {
namespace {

// Twice the longest path. Each place where a line could divide is tried, so the work grows as its square.
constexpr size_t kLongestLine = 8192;

struct Cells {
  std::string file;
  std::string label;
};

bool names_data(std::string_view file) { return has_picture_extension(file) || has_extension(file, {"npy"}); }

// File names and labels may both hold separators, so every division is a candidate.
std::vector<Cells> divisions_of(std::string_view line) {
  std::vector<Cells> divisions;
  for (size_t gap = line.find_first_of(kSeparators); gap != std::string_view::npos;
       gap = line.find_first_of(kSeparators, line.find_first_not_of(kSeparators, gap))) {
    divisions.push_back({unquoted(line.substr(0, gap)), unquoted(line.substr(gap))});
  }
  return divisions;
}

// Those that give a file with a known extension. Some tables have the label first.
std::vector<Cells> likely(const std::vector<Cells>& divisions) {
  std::vector<Cells> found;
  for (const Cells& cells : divisions) {
    if (names_data(cells.file)) found.push_back(cells);
  }
  if (!found.empty()) return found;
  for (const Cells& cells : divisions) {
    if (names_data(cells.label)) found.push_back({cells.label, cells.file});
  }
  return found;
}

// With no extension to go by, "Results 2024" could be a title. A path or a number tells a file.
bool may_be_file(std::string_view name) { return name.find_first_of("./\\_0123456789") != name.npos; }

}  // namespace

std::optional<LabelledFile> ValidationList::next() {
  while (const std::optional<ListLine> line = lines_.next()) {
    require(line->words.size() <= kLongestLine, "line {} is past the limit of {} bytes", line->number,
            kLongestLine);
    const std::string_view words = trimmed(line->words, kSeparators);
    const std::vector<Cells> divisions = divisions_of(words);
    const std::vector<Cells> with_data = likely(divisions);
    const bool has_data = !with_data.empty() || names_data(unquoted(words));
    const bool is_remark = words.starts_with("# ") || (words.starts_with('#') && !has_data);
    if (words.empty() || is_remark) continue;

    for (const Cells& cells : has_data ? with_data : divisions) {
      if (!has_data && !has_begun_ && !may_be_file(cells.file)) continue;
      const std::optional<size_t> label = with_context([&] { return text("line {}", line->number); },
                                                       [&] { return classes_.find(cells.label); });
      if (!label) continue;
      has_begun_ = true;
      return LabelledFile{line->number, cells.file, *label};
    }
    if (!has_data && !has_begun_) continue;
    require(!with_data.empty(), "line {}: got '{}', expected a picture and its label", line->number, words);
    invalid("line {}: the label '{}' is {}", line->number, with_data.front().label,
            classes_.empty() ? "no number from 0, and the plan has no names; onnxc --labels FILE stores them"
                             : "neither a number from 0 nor one of the plan's labels");
  }
  return std::nullopt;
}

}  // namespace onnxplan::tools
