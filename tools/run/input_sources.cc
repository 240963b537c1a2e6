#include "tools/run/input_sources.h"

#include <algorithm>

#include "runtime/os/folders.h"
#include "tools/run/sample_rate.h"

namespace onnxplan::tools {
namespace {

// Names and paths may both hold "=", so only the plan can tell where a name ends. The longest wins.
std::optional<size_t> input_named_by(const Model& model, std::string_view argument) {
  std::optional<size_t> best;
  for (size_t index = 0; index < model.inputs.size(); ++index) {
    const std::string_view name = model.inputs[index].name;
    if (!argument.starts_with(text("{}=", name))) continue;
    if (!best || name.size() > model.inputs[*best].name.size()) best = index;
  }
  return best;
}

}  // namespace

Sources assign_sources(const Model& model, const std::vector<std::string>& arguments) {
  Sources sources(model.inputs.size());
  std::vector<std::string> unnamed;
  for (const std::string& argument : arguments) {
    if (const std::optional<size_t> index = input_named_by(model, argument)) {
      const std::string_view name = model.inputs[*index].name;
      require(!sources[*index], "input '{}' is given twice", name);
      sources[*index] = argument.substr(name.size() + 1);
    } else if (argument.find('=') == std::string::npos || os::exists(argument)) {
      unnamed.push_back(argument);
    } else {
      invalid("'{}' is no file, and names no input: {}", argument, list_inputs(model));
    }
  }
  size_t needed = 0;
  for (size_t index = 0; index < sources.size(); ++index)
    needed += !sources[index] && needs_source(model, index);
  const auto takes_one = [&](size_t index) {
    if (model.is_state(index)) return arguments.size() >= sources.size();
    return needs_source(model, index) || unnamed.size() > needed;
  };
  auto next = unnamed.begin();
  for (size_t index = 0; index < sources.size() && next != unnamed.end(); ++index) {
    if (!sources[index] && takes_one(index)) sources[index] = *next++;
  }
  require(next == unnamed.end(), "too many inputs, {} in all: {}", arguments.size(), list_inputs(model));
  return sources;
}

bool needs_source(const Model& model, size_t input) {
  return !model.is_state(input) && !gets_stored_rate(model, input);
}

std::string list_inputs(const Model& model) {
  std::vector<std::string> inputs;
  for (const Port& input : model.inputs) inputs.push_back(text("'{}' {}", input.name, input.type));
  return inputs.empty() ? "the plan has no inputs" : "the plan takes " + joined(inputs);
}

}  // namespace onnxplan::tools
