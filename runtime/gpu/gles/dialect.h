#pragma once

#include "runtime/gpu/writer/kernel.h"

// Kernels as GLSL ES 3.10 compute shaders. Uniform block 0 holds ints: the first element of each buffer
// within its storage block, then the kernel's numbers, then how many groups there are.
namespace onnxplan::gpu::gles {

std::string prelude();
std::string spell(const Kernel& kernel);
// The storage block of each buffer.
std::vector<size_t> bindings_of(const Kernel& kernel);

}  // namespace onnxplan::gpu::gles
