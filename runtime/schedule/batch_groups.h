#pragma once

#include "runtime/exec/segment.h"

namespace onnxplan {

// A whole batch of large images leaves the cache between one step and the next. This repeats each stretch of
// such steps for a few images at a time, between a Split and a Concat that the memory planner makes free. A
// group's tensors take about `cache_bytes`, or it has one image.
void run_batches_in_groups(Segment& segment, size_t cache_bytes);

}  // namespace onnxplan
