#include "tools/compile/labels.h"

#include <algorithm>
#include <functional>
#include <map>
#include <nlohmann/json.hpp>
#include <set>

#include "runtime/base/error.h"
#include "tools/data_sets/list_file.h"

namespace onnxplan::tools {
namespace {

using namespace std::string_view_literals;
using Labels = std::vector<std::string>;
using Numbered = std::map<size_t, std::string>;

// Nothing unless the numbers run on from 0 or 1.
std::optional<Labels> in_order(const Numbered& numbered) {
  if (numbered.empty()) return std::nullopt;
  const size_t first = numbered.begin()->first;
  if (first > 1 || numbered.rbegin()->first - first + 1 != numbered.size()) return std::nullopt;
  Labels labels;
  for (const auto& entry : numbered) labels.push_back(entry.second);
  return labels;
}

// An entry is a name, or a list such as ["n01440764", "tench"].
std::string name_in(const nlohmann::json& entry) {
  Labels parts;
  const auto add = [&](const nlohmann::json& part) {
    require(part.is_string(), "a label is a JSON {}, expected a string", part.type_name());
    parts.push_back(part.get<std::string>());
  };
  if (entry.is_array()) {
    std::for_each(entry.begin(), entry.end(), add);
  } else {
    add(entry);
  }
  return joined(parts, " ");
}

Labels labels_in(const nlohmann::json& json) {
  Numbered numbered;
  // A Hugging Face config.json has them under this key.
  for (const auto& item : (json.contains("id2label") ? json["id2label"] : json).items()) {
    // torchvision's class_to_idx and Keras's class_indices have the names as keys.
    const bool is_by_name = json.is_object() && item.value().is_number_unsigned();
    const std::optional<size_t> number = is_by_name ? item.value().get<size_t>() : whole_number(item.key());
    require(number.has_value(), "the key '{}' is not the number of a class", item.key());
    require(numbered.emplace(*number, is_by_name ? item.key() : name_in(item.value())).second,
            "it has class {} twice", *number);
  }
  const std::optional<Labels> labels = in_order(numbered);
  require(labels.has_value(), "its classes are not numbered from 0 without gaps");
  return *labels;
}

struct Row {
  std::optional<size_t> number;
  std::string name;
};

// "3 cat", "3,cat", and Python's "{3: 'cat',". A line that is one quoted cell is a name.
Row number_first(std::string_view line) {
  line = trimmed(line, "{},;");
  const size_t gap = std::min(line.find_first_of(" \t,;:"), line.size());
  const std::string_view first = line.substr(0, gap);
  if (first.find_first_of("\"'") == 0 && first.back() != first.front()) return {};
  return {whole_number(trimmed(first, "\"'.")), unquoted(trimmed(line.substr(gap), ":"))};
}

// Whether only spaces stand between a line's number and its words, as in "3 cat" and in "3 stars".
bool is_loosely_numbered(const ListLine& line) {
  const std::string_view words = trimmed(line.words, kSeparators);
  const size_t gap = words.find_first_not_of("0123456789");
  const size_t name = words.find_first_not_of(' ', gap);
  return gap > 0 && name != words.npos && name > gap && "\t,;:\"'"sv.find(words[name]) == words.npos;
}

// Names that repeat, but for a plural's ending, are what the numbers count. Real lists repeat a few, such as
// "n/a" for each class that is not used.
bool are_units(const Numbered& names) {
  std::set<std::string> stems;
  for (const auto& [number, name] : names) {
    std::string stem;
    for (const std::string_view word : split(name, " "))
      stem += lower_case(word.substr(0, std::max<size_t>(word.find_last_not_of("eisyEISY") + 1, 1))) + ' ';
    stems.insert(stem);
  }
  return 3 * stems.size() <= 2 * names.size();
}

// With a space alone in between, the number would be part of the name, as in "class 3".
Row number_last(std::string_view line) {
  line = trimmed(line, kSeparators);
  const size_t gap = line.find_last_of("\t,;");
  if (gap == std::string_view::npos) return {};
  return {whole_number(unquoted(line.substr(gap))), unquoted(line.substr(0, gap))};
}

// Lines above the first numbered one are a title or a header, if the numbered ones outnumber them.
Numbered numbered_rows(const std::vector<ListLine>& lines,
                       const std::function<Row(std::string_view)>& divide) {
  Numbered numbered;
  for (const ListLine& line : lines) {
    const Row row = divide(line.words);
    if (row.number && !row.name.empty()) {
      if (!numbered.emplace(*row.number, row.name).second) return {};
    } else if (!numbered.empty() && !trimmed(line.words, "{},;").empty()) {
      return {};
    }
  }
  return 2 * numbered.size() > lines.size() ? numbered : Numbered();
}

// Of a header such as "index,mid,display_name".
size_t column_of_names(std::vector<std::string> titles) {
  const std::string header = joined(titles, ", ");
  std::ranges::transform(titles, titles.begin(), lower_case);
  for (const std::string_view word : {"name", "label", "class"}) {
    const auto has_word = [&](const std::string& title) { return title.find(word) != title.npos; };
    if (std::count_if(titles.begin() + 1, titles.end(), has_word) == 1)
      return static_cast<size_t>(std::find_if(titles.begin() + 1, titles.end(), has_word) - titles.begin());
  }
  invalid("it is not clear which of the columns '{}' has the names; call that one alone 'name'", header);
}

// Numbered rows with further columns. Without a header, their commas could as well be part of the names.
std::optional<Labels> labels_in_table(const std::vector<ListLine>& lines) {
  const auto is_numbered = [](const ListLine& line) { return number_first(line.words).number.has_value(); };
  const auto first = std::ranges::find_if(lines, is_numbered);
  if (first == lines.begin() || first == lines.end() || !number_first(lines.back().words).number)
    return std::nullopt;
  const std::vector<std::string> titles = cells_of(first[-1].words);
  const auto further = std::ssize(titles) - 1 - std::count(titles.begin() + 1, titles.end(), "");
  if (further < 2 || cells_of(first->words).size() != titles.size()) return std::nullopt;
  const size_t column = column_of_names(titles);
  return in_order(numbered_rows(lines, [&](std::string_view line) {
    const std::vector<std::string> cells = cells_of(line);
    return column < cells.size() ? Row{whole_number(cells[0]), cells[column]} : Row{};
  }));
}

// Such as Python prints. A vocabulary may start with "[PAD]" and end with "[MASK]".
bool looks_like_json(const std::vector<ListLine>& lines) {
  const std::string_view first = lines.front().words;
  const char closing = first.starts_with('{') ? '}' : ']';
  const bool opens = first.find_first_of("[{") == 0 &&
                     (first.size() == 1 || first.find_first_of(closing == '}' ? "\"'01" : "\"'", 1) == 1);
  return opens && trimmed(lines.back().words, ",;").ends_with(closing) &&
         std::ranges::any_of(lines,
                             [](const ListLine& line) { return line.words.find(',') != line.words.npos; });
}

[[noreturn]] void refuse_json(std::string_view bytes) {
  std::string cause;
  try {
    cause = nlohmann::json::parse(bytes).type_name();
  } catch (const nlohmann::json::exception& error) {
    cause = error.what();
  }
  invalid("it looks like JSON, but is not: {}", cause.substr(cause.find(' ') + 1));
}

Labels whole_lines(const std::vector<ListLine>& lines) {
  Labels labels;
  for (const ListLine& line : lines)
    labels.push_back(line.words.size() == 1 ? std::string(line.words) : unquoted(line.words));
  return labels;
}

std::string doubt_about(const ListLine& line) {
  return text(
      "'{}' is read as a class's number and the name '{}'; if the numbers belong to the names, put each "
      "line in double quotes",
      trimmed(line.words, kSeparators), number_first(line.words).name);
}

}  // namespace

LabelsFile decode_labels(std::string_view bytes) {
  std::vector<ListLine> lines;
  ListLines reader(bytes);
  while (const std::optional<ListLine> line = reader.next()) lines.push_back(*line);
  require(!lines.empty(), "it has no labels");

  const auto json =
      nlohmann::json::parse(bytes, nullptr, /*allow_exceptions=*/false, /*ignore_comments=*/true);
  if (json.is_structured()) return {labels_in(json)};
  const bool is_bracketed = looks_like_json(lines);
  if (is_bracketed && lines.size() == 1) refuse_json(bytes);
  if (const std::optional<Labels> labels = labels_in_table(lines)) return {*labels};

  const auto loose = std::ranges::find_if(lines, is_loosely_numbered);
  const Numbered numbered = numbered_rows(lines, number_first);
  const std::optional<Labels> after_numbers = in_order(numbered);
  if (after_numbers && loose == lines.end()) return {*after_numbers};
  if (const std::optional<Labels> labels = in_order(numbered_rows(lines, number_last))) return {*labels};
  if (is_bracketed && !after_numbers) refuse_json(bytes);
  if (numbered.empty() || are_units(numbered)) return {whole_lines(lines)};
  if (after_numbers) return {*after_numbers, doubt_about(*loose)};
  return {whole_lines(lines),
          "its numbers do not run on from 0 or 1, so each line is a name, and the first is class 0"};
}

}  // namespace onnxplan::tools
