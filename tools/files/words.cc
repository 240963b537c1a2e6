#include "tools/files/words.h"

#include <cctype>

namespace onnxplan::tools {
namespace {

constexpr std::string_view kNoBreakSpace = "\xC2\xA0";

}  // namespace

std::string_view trimmed(std::string_view words, std::string_view others) {
  const auto is_dropped = [&](char letter) {
    return letter == ' ' || letter == '\t' || others.find(letter) != std::string_view::npos;
  };
  while (!words.empty() && (is_dropped(words.front()) || words.starts_with(kNoBreakSpace)))
    words.remove_prefix(is_dropped(words.front()) ? 1 : kNoBreakSpace.size());
  while (!words.empty() && (is_dropped(words.back()) || words.ends_with(kNoBreakSpace)))
    words.remove_suffix(is_dropped(words.back()) ? 1 : kNoBreakSpace.size());
  return words;
}

std::vector<std::string_view> split(std::string_view words, std::string_view separators) {
  std::vector<std::string_view> parts;
  for (size_t gap = 0; gap != std::string_view::npos; words.remove_prefix(gap + 1)) {
    gap = words.find_first_of(separators);
    parts.push_back(trimmed(words.substr(0, gap)));
  }
  return parts;
}

std::string lower_case(std::string_view words) {
  std::string result(words);
  for (char& letter : result) letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  return result;
}

}  // namespace onnxplan::tools
