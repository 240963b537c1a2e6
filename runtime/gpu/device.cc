#include "runtime/gpu/device.h"

#include <cstdlib>

namespace onnxplan::gpu {

bool wants_minimum_limits() {
  const char* limits = std::getenv("ONNXPLAN_GPU_LIMITS");
  return limits != nullptr && std::string_view(limits) == "minimum";
}

}  // namespace onnxplan::gpu
