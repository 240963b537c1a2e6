#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace onnxplan {

inline constexpr int64_t kLongestPictureSide = 1 << 16;

struct PictureSize {
  int64_t height = 0;
  int64_t width = 0;

  friend bool operator==(const PictureSize&, const PictureSize&) = default;
};

// How a picture becomes an input: resized, cut to its centre, and then (pixel / 255 - mean) / deviation. With
// no sizes given, it is stretched to the input's. With no crop, a resized one is cut to the input's.
// In a plan, this is what is left for the caller to do: a u8 input has its normalization compiled in.
struct PictureRecipe {
  std::optional<PictureSize> resize;
  std::optional<int64_t> shorter_side;  // Resizes too, keeping the proportions.
  std::optional<PictureSize> crop;
  bool bgr = false;
  // One number, or one for each channel in the input's order.
  std::vector<float> mean{0};
  std::vector<float> deviation{1};
  bool channels_last = false;  // If false, the input's shape tells where the channels are.

  friend bool operator==(const PictureRecipe&, const PictureRecipe&) = default;
};

// What a plan tells its users, and no executor reads.
struct Annotations {
  std::optional<PictureRecipe> recipe;
  std::vector<std::string> labels;  // One for each class.
  // The quantized values that are integers in the model too. The others stand for the model's floats.
  std::vector<std::string> integer_tensors;
  // Of the model's sound, in hertz. The second is there only if its output's may differ from its input's.
  std::optional<int64_t> sample_rate;
  std::optional<int64_t> output_sample_rate;

  friend bool operator==(const Annotations&, const Annotations&) = default;
};

// Fails unless the sizes and numbers can be used.
void check_recipe(const PictureRecipe& recipe);

}  // namespace onnxplan
