#include "tools/run/input_sources.h"

#include <algorithm>

#include "runtime/os/folders.h"
#include "tools/run/sample_rate.h"

namespace onnxplan::tools {
namespace {

std::string_view name_at(const Program& program, size_t index) {
  return program.value(program.inputs[index]).name;
}

// Names and paths may both hold "=", so only the plan can tell where a name ends. The longest wins.
std::optional<size_t> input_named_by(const Program& program, std::string_view argument) {
  std::optional<size_t> best;
  for (size_t index = 0; index < program.inputs.size(); ++index) {
    const std::string_view name = name_at(program, index);
    if (!argument.starts_with(text("{}=", name))) continue;
    if (!best || name.size() > name_at(program, *best).size()) best = index;
  }
  return best;
}

}  // namespace

Sources assign_sources(const Program& program, const std::vector<std::string>& arguments) {
  Sources sources(program.inputs.size());
  std::vector<std::string> unnamed;
  for (const std::string& argument : arguments) {
    if (const std::optional<size_t> index = input_named_by(program, argument)) {
      const std::string_view name = name_at(program, *index);
      require(!sources[*index], "input '{}' is given twice", name);
      sources[*index] = argument.substr(name.size() + 1);
    } else if (argument.find('=') == std::string::npos || os::exists(argument)) {
      unnamed.push_back(argument);
    } else {
      invalid("'{}' is no file, and names no input: {}", argument, list_inputs(program));
    }
  }
  size_t needed = 0;
  for (size_t index = 0; index < sources.size(); ++index)
    needed += !sources[index] && needs_source(program, index);
  const auto takes_one = [&](size_t index) {
    if (is_state(program, index)) return arguments.size() >= sources.size();
    return needs_source(program, index) || unnamed.size() > needed;
  };
  auto next = unnamed.begin();
  for (size_t index = 0; index < sources.size() && next != unnamed.end(); ++index) {
    if (!sources[index] && takes_one(index)) sources[index] = *next++;
  }
  require(next == unnamed.end(), "too many inputs, {} in all: {}", arguments.size(), list_inputs(program));
  return sources;
}

bool is_state(const Program& program, size_t input) {
  return std::ranges::count(program.states, input, &StateTie::input) > 0;
}

bool needs_source(const Program& program, size_t input) {
  return !is_state(program, input) && !gets_stored_rate(program, input);
}

std::string list_inputs(const Program& program) {
  std::vector<std::string> inputs;
  for (const ValueId id : program.inputs)
    inputs.push_back(text("'{}' {}", program.value(id).name, program.value(id).type));
  return inputs.empty() ? "the plan has no inputs" : "the plan takes " + joined(inputs);
}

}  // namespace onnxplan::tools
