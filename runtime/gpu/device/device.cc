#include "runtime/gpu/device/device.h"

#include <cstdlib>

#include "runtime/base/text.h"
#include "runtime/os/shared_library.h"

namespace onnxplan::gpu {

bool wants_minimum_limits() {
  const char* limits = std::getenv("ONNXPLAN_GPU_LIMITS");
  return limits != nullptr && std::string_view(limits) == "minimum";
}

void* open_driver(const char* name, int version) {
  void* library = os::open_library(text("{}.{}", name, version).c_str());
  return library != nullptr ? library : os::open_library(name);
}

}  // namespace onnxplan::gpu
