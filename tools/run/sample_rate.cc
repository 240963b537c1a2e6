#include "tools/run/sample_rate.h"

#include <cmath>

#include "runtime/plan/sample_rate.h"
#include "tools/run/input_sources.h"
#include "tools/run/inputs.h"

namespace onnxplan::tools {

std::optional<size_t> rate_input(const Model& model) {
  for (size_t index = 0; index < model.inputs.size(); ++index) {
    const Port& input = model.inputs[index];
    const Shape shape = input.type.shape.value_or(Shape());
    const bool is_number = shape.size() <= 1 && (shape.empty() || shape[0].number_or(1) == 1);
    if (is_number && names_sample_rate(input.name) && !model.is_state(index)) return index;
  }
  return std::nullopt;
}

bool gets_stored_rate(const Model& model, size_t input) {
  return model.annotations.sample_rate && rate_input(model) == input;
}

std::optional<int64_t> model_rate(const Model& model, std::span<const std::optional<Array>> arrays) {
  const std::optional<int64_t> stored = model.annotations.sample_rate;
  const std::optional<size_t> input = rate_input(model);
  if (!input || !arrays[*input] || arrays[*input]->size() != 1) return stored;

  const std::string_view name = model.inputs[*input].name;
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
