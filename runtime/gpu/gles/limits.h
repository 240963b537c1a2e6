#pragma once

#include "runtime/gpu/device/device.h"

namespace onnxplan::gpu::gles {

struct Limits {
  DeviceInfo info;
  int64_t max_groups = 0;  // Along an axis of a grid.
  size_t alignment = 0;    // Of the start of a block.
};

Limits limits_of_current_context();

}  // namespace onnxplan::gpu::gles
