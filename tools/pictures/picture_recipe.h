#pragma once

#include "runtime/plan/annotations.h"
#include "tools/arrays/array.h"
#include "tools/pictures/picture.h"

namespace onnxplan::tools {

// Fails if the recipe could fit no picture to this input.
void check_fit(const PictureRecipe& recipe, const TensorType& input);

// `input` is NCHW or NHWC, or either without the N, with 1 or 3 channels. A u8 one gets the pixels as they
// are. A dynamic batch gets one picture, and a fixed one is filled with copies.
Array fit_picture(const Picture& picture, const PictureRecipe& recipe, const TensorType& input);

}  // namespace onnxplan::tools
