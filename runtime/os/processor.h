#pragma once

#include <cstddef>

#include "kernels/dispatch/features.h"

namespace onnxplan::os {

kernels::Features processor_features();

// One core's share of the data caches, in bytes. The defaults stand in where the system does not say.
struct Caches {
  size_t first = size_t{32} << 10;
  size_t second = size_t{512} << 10;
};
Caches processor_caches();

// One for each big core that the process may use, as far as its CPU quota goes.
size_t default_threads();
// All that it may use, with hardware threads counted one by one.
size_t processor_count();

}  // namespace onnxplan::os
