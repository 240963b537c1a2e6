#include "tools/run/sample_rate.h"

#include <cmath>

#include "runtime/plan/sample_rate.h"
#include "tools/run/input_sources.h"
#include "tools/run/inputs.h"

namespace onnxplan::tools {

std::optional<size_t> rate_input(const Program& program) {
  for (size_t index = 0; index < program.inputs.size(); ++index) {
    const PlanValue& input = program.value(program.inputs[index]);
    const Shape shape = input.type.shape.value_or(Shape());
    const bool is_number = shape.size() <= 1 && (shape.empty() || shape[0].number_or(1) == 1);
    if (is_number && names_sample_rate(input.name) && !is_state(program, index)) return index;
  }
  return std::nullopt;
}

bool gets_stored_rate(const Program& program, size_t input) {
  return annotations_of(program).sample_rate && rate_input(program) == input;
}

std::optional<int64_t> model_rate(const Program& program, std::span<const std::optional<Array>> arrays) {
  const std::optional<int64_t> stored = annotations_of(program).sample_rate;
  const std::optional<size_t> input = rate_input(program);
  if (!input || !arrays[*input] || arrays[*input]->size() != 1) return stored;

  const std::string_view name = program.value(program.inputs[*input]).name;
  const auto given = arrays[*input]->get<double>(0);
  require(given >= 1 && given <= kHighestSampleRate && given == std::floor(given),
          "input '{}' is {}, but a sample rate is a whole number, 1 to {}", name, given, kHighestSampleRate);
  const int64_t rate = std::lrint(given);
  require(
      stored.value_or(rate) == rate,
      "input '{}' is {}, but the plan is for sound at {} Hz; leave that input out, or change the plan's rate "
      "with onnxc --sample-rate",
      name, rate, stored.value_or(0));
  return rate;
}

}  // namespace onnxplan::tools
