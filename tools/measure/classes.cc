#include "tools/measure/classes.h"

#include <algorithm>
#include <cmath>

namespace onnxplan::tools {
namespace {

// How far f16 or 8 bits can take a probability past 0 or 1.
constexpr double kRounding = 0.01;

}  // namespace

std::optional<Dim> class_count(const TensorType& type) {
  if (!type.shape || type.rank() == 0 || !(is_float(type.element) || is_byte(type.element)))
    return std::nullopt;
  const Shape row = type.dims().slice(type.rank() > 1 ? 1 : 0, type.rank());
  const auto long_axes = std::ranges::count_if(row, [](Dim size) { return size != 1; });
  return long_axes <= 1 ? std::optional(element_count(row)) : std::nullopt;
}

std::vector<Guess> best_guesses(const Tensor& scores, size_t row, size_t count) {
  std::vector<double> numbers(static_cast<size_t>(class_count(scores.type())->number()));
  scores.read(row * numbers.size(), std::span(numbers));
  const Quantization& meaning = *scores.quantization;
  const bool has_scale = !meaning.is_plain() && !meaning.is_per_channel();
  if (has_scale) {
    for (double& number : numbers) number = (number - meaning.zero_point()) * meaning.scale();
  }
  std::vector<Guess> guesses;
  // Sigmoids need not sum to 1, and logits are as good as never all in this range.
  bool are_probabilities = true;
  for (size_t index = 0; index < numbers.size(); ++index) {
    if (std::isnan(numbers[index])) continue;
    guesses.push_back({index, numbers[index], numbers[index]});
    are_probabilities &= numbers[index] >= -kRounding && numbers[index] <= 1 + kRounding;
  }
  const auto best_end = guesses.begin() + static_cast<ptrdiff_t>(std::min(count, guesses.size()));
  std::partial_sort(guesses.begin(), best_end, guesses.end(), [](const Guess& a, const Guess& b) {
    return a.score != b.score ? a.score > b.score : a.index < b.index;
  });
  if (!are_probabilities) {
    // Of bytes with no scale, all that can be told is their share.
    const auto weight = [&](const Guess& guess) {
      return is_byte(scores.element) && !has_scale ? guess.score - lowest_byte(scores.element)
                                                   : std::exp(guess.score - guesses.front().score);
    };
    double sum = 0;
    for (const Guess& guess : guesses) sum += weight(guess);
    for (Guess& guess : guesses) guess.probability = weight(guess) / sum;
  }
  guesses.erase(best_end, guesses.end());
  return guesses;
}

}  // namespace onnxplan::tools
