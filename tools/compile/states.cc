#include "tools/compile/states.h"

namespace onnxplan::tools {
namespace {

struct StatePattern {
  std::string_view output;
  std::string_view input;

  // The input that goes with an output, if that matches.
  std::optional<std::string> partner_of(std::string_view name, bool has_wildcard) const {
    if (!has_wildcard) return name == output ? std::optional(std::string(input)) : std::nullopt;
    const size_t star = output.find('*');
    const size_t place = input.find('*');
    if (star == output.npos || place == input.npos || name.size() + 1 < output.size() ||
        !name.starts_with(output.substr(0, star)) || !name.ends_with(output.substr(star + 1)))
      return std::nullopt;
    return std::string(input).replace(place, 1, name.substr(star, name.size() + 1 - output.size()));
  }
};

// Every output that a wildcard matches needs its input: a cache with a layer left out gives wrong results.
std::vector<StateTie> ties_of(const StatePattern& pattern, bool has_wildcard,
                              const std::vector<std::string>& outputs,
                              const std::vector<std::string_view>& inputs) {
  std::vector<StateTie> ties;
  for (size_t output = 0; output < outputs.size(); ++output) {
    const std::optional<std::string> name = pattern.partner_of(outputs[output], has_wildcard);
    if (!name) continue;
    const auto input = std::ranges::find(inputs, *name);
    if (input == inputs.end()) {
      require(!has_wildcard, "--state {}={} ties the output '{}' to '{}', but no input has that name",
              pattern.output, pattern.input, outputs[output], *name);
      return {};
    }
    ties.push_back({output, static_cast<size_t>(input - inputs.begin())});
    if (!has_wildcard) break;
  }
  return ties;
}

}  // namespace

// Names may hold "=" and "*", so only the model can tell where the first ends, and exact names come first.
void tie_states(compiler::Graph& graph, std::string_view argument) {
  std::vector<std::string_view> inputs;
  for (const compiler::Value* input : graph.inputs()) inputs.push_back(input->name);
  std::vector<std::vector<StateTie>> readings;
  for (const bool has_wildcard : {false, true}) {
    for (size_t at = argument.find('='); at != argument.npos; at = argument.find('=', at + 1)) {
      const StatePattern pattern{argument.substr(0, at), argument.substr(at + 1)};
      std::vector<StateTie> ties = ties_of(pattern, has_wildcard, graph.output_names(), inputs);
      if (!ties.empty()) readings.push_back(std::move(ties));
    }
    if (!readings.empty()) break;
  }
  require(readings.size() == 1,
          "--state {} {} an output and then an input: the outputs are '{}', and the inputs '{}'", argument,
          readings.empty() ? "does not name" : "has several readings as",
          joined(graph.output_names(), "', '"), joined(inputs, "', '"));
  for (const StateTie& tie : readings.front()) graph.tie_state(tie);
}

}  // namespace onnxplan::tools
