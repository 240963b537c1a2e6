#include "tools/data_sets/validation_list.h"

#include <algorithm>

#include "runtime/base/error.h"
#include "tools/data_sets/data_item.h"

namespace onnxplan::tools {
namespace {

// Twice the longest path. Each place where a line could divide is tried, so the work grows as its square.
constexpr size_t kLongestLine = 8192;

struct Cells {
  std::string file;
  std::string label;
};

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
    if (names_item(cells.file)) found.push_back(cells);
  }
  if (!found.empty()) return found;
  for (const Cells& cells : divisions) {
    if (names_item(cells.label)) found.push_back({cells.label, cells.file});
  }
  return found;
}

// A table with more columns than two, such as an index or remarks. Returns its one file with each other cell:
// those after the file if there are any, and otherwise those before it.
std::vector<Cells> columns_of(std::string_view line) {
  std::vector<std::string> cells = cells_of(line);
  std::erase(cells, "");
  if (cells.size() < 3 || std::ranges::count_if(cells, names_item) != 1) return {};
  const auto file = std::ranges::find_if(cells, names_item);
  const bool is_last = file + 1 == cells.end();
  // Anything but numbers before it is the start of its name.
  if (!is_last &&
      !std::all_of(cells.begin(), file, [](const auto& cell) { return whole_number(cell).has_value(); }))
    return {};
  std::vector<Cells> pairs;
  for (auto cell = is_last ? cells.begin() : file + 1; cell != (is_last ? file : cells.end()); ++cell)
    pairs.push_back({*file, *cell});
  return pairs;
}

// With no extension to go by, "Results 2024" could be a title. A path or a number tells a file.
bool may_be_file(std::string_view name) { return name.find_first_of("./\\_0123456789") != name.npos; }

}  // namespace

std::optional<LabelledFile> ValidationList::next() {
  while (const std::optional<ListLine> line = lines_.next()) {
    std::optional<LabelledFile> entry =
        with_context([&] { return text("line {}", line->number); }, [&] { return parse(line->words); });
    if (!entry && !has_begun_ && !line->words.starts_with('#')) {
      ++title_count_;
      last_title_ = line->words;
    }
    if (!entry) continue;
    has_begun_ = true;
    entry->line = line->number;
    return entry;
  }
  return std::nullopt;
}

std::optional<LabelledFile> ValidationList::parse(std::string_view line) const {
  require(line.size() <= kLongestLine, "it is past the limit of {} bytes", kLongestLine);
  line = trimmed(line, kSeparators);
  const std::vector<Cells> divisions = divisions_of(line);
  const std::vector<Cells> with_data = likely(divisions);
  const std::vector<Cells> columns = columns_of(line);
  const bool has_data = !with_data.empty() || !columns.empty() || names_item(unquoted(line));
  if (line.empty() || line.starts_with("# ") || (line.starts_with('#') && !has_data)) return std::nullopt;

  // A name may hold commas, so a line is taken as two cells if it can be, less an index column.
  const bool has_index = !columns.empty() && !names_item(unquoted(line)) &&
                         whole_number(unquoted(line.substr(0, line.find_first_of("\t,;"))));
  for (const Cells& cells : has_data ? with_data : divisions) {
    if (!has_data && !has_begun_ && !may_be_file(cells.file)) continue;
    if (const std::optional<size_t> label = classes_.find(cells.label))
      return LabelledFile{0, has_index ? columns.front().file : cells.file, *label};
  }
  std::optional<LabelledFile> found;
  for (const Cells& cells : columns) {
    const std::optional<size_t> label = classes_.find(cells.label);
    if (!label) continue;
    require(!found || found->label == *label, "several cells of '{}' could be the label; keep one", line);
    found = {0, cells.file, *label};
  }
  if (found || (!has_data && !has_begun_)) return found;
  require(!with_data.empty(), "got '{}', expected a picture and its label", line);
  invalid("the label '{}' is {}", with_data.front().label,
          classes_.empty() ? "no number from 0, and the plan has no names; onnxc --labels FILE stores them"
                           : "neither a number from 0 nor one of the plan's labels");
}

}  // namespace onnxplan::tools
