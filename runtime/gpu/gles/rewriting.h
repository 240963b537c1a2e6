#pragma once

#include "runtime/gpu/writer/kernel.h"

// What templates say that GLSL's preprocessor cannot translate.
namespace onnxplan::gpu::gles {

// In GLSL ES a const variable must be known as the shader is compiled.
std::string without_const(std::string_view code);
// Writes out the loops marked UNROLL, whose counts the macros fix. GLSL has no pragma for it, and an array
// that a loop indexes may not stay in registers.
std::string unrolled(std::string_view code, std::span<const Kernel::Macro> macros);

}  // namespace onnxplan::gpu::gles
