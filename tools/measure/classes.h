#pragma once

#include <optional>
#include <vector>

#include "runtime/tensor/tensor.h"

// A classifier's output has a row of scores for each picture: [classes], [batch, classes], or that with
// further axes of length 1.
namespace onnxplan::tools {

// Nothing for a type of another form.
std::optional<Dim> class_count(const TensorType& type);

struct Guess {
  size_t index = 0;
  double score = 0;        // The real number, if the row is quantized.
  double probability = 0;  // The score itself if the row holds probabilities, and otherwise its softmax.
};

// The best of one row, the best first. Among equal scores the lower class wins, and NaN is never among them.
std::vector<Guess> best_guesses(const Tensor& scores, size_t row, size_t count);

}  // namespace onnxplan::tools
