#pragma once

#include "runtime/gpu/writer/kernel.h"

// Kernels as OpenCL C 1.2.
namespace onnxplan::gpu::opencl {

std::string prelude();
std::string spell(const Kernel& kernel, std::string_view name);

}  // namespace onnxplan::gpu::opencl
