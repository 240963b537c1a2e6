#include "runtime/gpu/gles/rewriting.h"

#include <algorithm>
#include <charconv>

namespace onnxplan::gpu::gles {
namespace {

std::string_view expanded(std::string_view word, std::span<const Kernel::Macro> macros) {
  const auto found =
      std::find_if(macros.begin(), macros.end(), [&](const auto& macro) { return macro.head == word; });
  return found != macros.end() ? found->body : word;
}

// Removes and returns what comes before `end`, and removes that too.
std::string_view take_until(std::string_view& code, std::string_view end) {
  const std::string_view taken = code.substr(0, code.find(end));
  code.remove_prefix(std::min(code.size(), taken.size() + end.size()));
  return taken;
}

// A statement ends with the first semicolon or closing brace that no bracket encloses.
std::string_view take_statement(std::string_view& code) {
  size_t length = 0;
  for (int depth = 0; length < code.size();) {
    const char letter = code[length++];
    depth += letter == '(' || letter == '{' ? 1 : letter == ')' || letter == '}' ? -1 : 0;
    if (depth == 0 && (letter == ';' || letter == '}')) break;
  }
  const std::string_view statement = code.substr(0, length);
  code.remove_prefix(length);
  return statement;
}

}  // namespace

std::string without_const(std::string_view code) {
  std::string result;
  while (!code.empty()) result += take_until(code, "const ");
  return result;
}

std::string unrolled(std::string_view code, std::span<const Kernel::Macro> macros) {
  std::string result;
  for (size_t at = 0; (at = code.find("UNROLL")) != std::string_view::npos;) {
    result += code.substr(0, at);
    code.remove_prefix(at);
    if (expanded(take_until(code, " for (int "), macros) != "UNROLL") {
      result += "for (int ";
      continue;
    }
    const std::string_view counter = take_until(code, " = 0; ");
    take_until(code, " < ");
    const std::string_view bound = expanded(take_until(code, ";"), macros);
    take_until(code, ")");
    const std::string body = unrolled(take_statement(code), macros);
    int count = 0;
    std::from_chars(bound.begin(), bound.end(), count);
    result += "{";
    for (int round = 0; round < count; ++round)
      result += text("\n{{ const int {} = {};{} }}", counter, round, body);
    result += "}";
  }
  return result.append(code);
}

}  // namespace onnxplan::gpu::gles
