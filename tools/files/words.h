#pragma once

#include <string>
#include <string_view>
#include <vector>

// The words of a list, a name or a flag's value.
namespace onnxplan::tools {

// Drops spaces, no-break ones too, and any of `others`, from both ends.
std::string_view trimmed(std::string_view words, std::string_view others = {});

// The trimmed parts between any of the separators, empty ones too.
std::vector<std::string_view> split(std::string_view words, std::string_view separators);

std::string lower_case(std::string_view words);

}  // namespace onnxplan::tools
