#pragma once

#include "runtime/gpu/device/device.h"
#include "runtime/gpu/gles/context.h"

namespace onnxplan::gpu::gles {

std::unique_ptr<Device> make_device(std::unique_ptr<Context> context);

}  // namespace onnxplan::gpu::gles
