#pragma once

#include "tools/arguments/run_arguments.h"

namespace onnxplan::tools {

// Whether a tensor is NCHW or NHWC with 1 or 3 channels, or either without the N, or grey without the C.
bool is_picture_shaped(const Tensor& tensor);

// Writes the first picture of its batch to `path`, and any others as NAME-1.png, NAME-2.png... With no
// `levels`, it takes the first usual range that fits, or else the tensor's own, and says which.
void write_pictures(const Tensor& tensor, const std::string& path, std::optional<Levels> levels, bool bgr);

}  // namespace onnxplan::tools
