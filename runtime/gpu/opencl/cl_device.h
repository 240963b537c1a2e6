#pragma once

#include "runtime/gpu/device.h"
#include "runtime/gpu/opencl/api.h"

namespace onnxplan::gpu::opencl {

struct FoundDevice {
  cl_platform_id platform = nullptr;
  cl_device_id id = nullptr;
  DeviceInfo info;
  bool can_divide_exactly = false;
};

std::unique_ptr<Device> make_device(const FoundDevice& found);

}  // namespace onnxplan::gpu::opencl
