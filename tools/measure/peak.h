#pragma once

#include <cstddef>

#include "kernels/dispatch/features.h"

namespace onnxplan::tools {

// In billions of operations a second, where a multiply-add counts as two.
struct Peak {
  double floats = 0;
  double bytes = 0;
};

// Times loops of multiply-adds that touch no memory, on that many threads at once. It takes about 40 ms.
Peak measure_peak(kernels::Features features, size_t threads);

}  // namespace onnxplan::tools
