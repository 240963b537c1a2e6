#pragma once

#include "runtime/exec/prepared_step.h"

namespace onnxplan {

// Whether a step works on a batch of several images, and each image of its outputs follows from the same
// image of its inputs. It may then run on any part of the batch.
bool treats_images_apart(const PreparedStep& step);

// For such a step: whether an input has a part for each image. All images share the others.
bool holds_images(const PreparedStep& step, size_t input);

}  // namespace onnxplan
