#pragma once

#include <optional>
#include <vector>

#include "tools/files/array.h"
#include "tools/files/picture.h"

namespace onnxplan::tools {

struct PictureSize {
  int64_t height = 0;
  int64_t width = 0;

  friend bool operator==(const PictureSize&, const PictureSize&) = default;
};

// How a picture becomes a model's input: resized, cut to its centre, and then (pixel / 255 - mean) /
// deviation. With no sizes given, it is stretched to the input's. With no crop, a resized one is cut to the
// input's.
struct PictureRecipe {
  std::optional<PictureSize> resize;
  std::optional<int64_t> shorter_side;  // Resizes too, keeping the proportions.
  std::optional<PictureSize> crop;
  bool bgr = false;
  // One number, or one for each channel in the model's order.
  std::vector<float> mean{0};
  std::vector<float> deviation{1};

  friend bool operator==(const PictureRecipe&, const PictureRecipe&) = default;
};

// `input` is NCHW or NHWC, or either without the N, with 1 or 3 channels. A u8 one gets the pixels as they
// are. A dynamic batch gets one picture, and a fixed one is filled with copies.
Array fit_picture(const Picture& picture, const PictureRecipe& recipe, const TensorType& input);

}  // namespace onnxplan::tools
