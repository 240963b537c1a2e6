#pragma once

#include "tools/arrays/array.h"
#include "tools/runner/model.h"

// The rate of a model's sound is stored in its plan, or given to an input such as `sr`.
namespace onnxplan::tools {

// The input that takes one number, and is named sr, sample_rate or sampling_rate.
std::optional<size_t> rate_input(const Model& model);

// Whether that is this input, and the plan has the number for it.
bool gets_stored_rate(const Model& model, size_t input);

// `arrays` has the data of each input, or nothing. Fails if the plan and the input disagree.
std::optional<int64_t> model_rate(const Model& model, std::span<const std::optional<Array>> arrays);

}  // namespace onnxplan::tools
