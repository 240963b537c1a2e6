#pragma once

#include "runtime/gpu/launches.h"

namespace onnxplan::gpu {

// A dense tensor seen as [outer, length, inner]. A line runs along the middle axis.
struct Lines {
  Size outer;
  Size length;
  Size inner;
};

// Joins axes [first, last) into the line.
Lines lines_of(const PreparedValue& value, size_t first, size_t last);

// Starts a kernel from one of the templates in kernels/gpu/lines.cc.
Kernel& add_line_kernel(Launches& launches, std::string_view kind, std::string_view body, const Lines& lines);
// The caller names the buffers "source" and "result".
Kernel& add_softmax(Launches& launches, const Lines& lines, bool logarithm);

}  // namespace onnxplan::gpu
