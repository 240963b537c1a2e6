#pragma once

#include "runtime/gpu/writer/kernel.h"

// Kernels as OpenCL C 1.2.
namespace onnxplan::gpu::opencl {

// What a device offers beyond the core. Kernels give the same integers without any of it.
struct Extras {
  bool exact_division = false;
  bool half_arithmetic = false;
  bool arm_dot = false;
  bool ptx = false;  // NVIDIA's assembly, from compute capability 8: dp4a and mma.sync.
};

std::string prelude(const Extras& extras);
std::string spell(const Kernel& kernel, std::string_view name, const Extras& extras);

}  // namespace onnxplan::gpu::opencl
