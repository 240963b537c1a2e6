#pragma once

#include <string_view>

// The bodies of GPU kernels. Each file lists the macros that the writer must define for its templates.
//
// They keep to what OpenCL C and GLSL share, with no pointers, and say the rest in words that a dialect
// defines:
//
//   GROUP, MEMBER                  the work-group's index, and the item's within it; grids have one axis
//   BARRIER, UNROLL, UNROLL_TWICE
//   INT4(...), FLOAT4(...), CAST(type, x), SATURATE(type, x)
//   LOAD(buffer, at), STORE(buffer, at, x)
//   LOAD4, STORE4                  four floats, from an element whose index is a multiple of four
namespace onnxplan::kernels::gpu {

extern const std::string_view kFunctions;  // Goes before any kernel.

extern const std::string_view kEachItem;
extern const std::string_view kDirectProduct;
extern const std::string_view kStagedProduct;
extern const std::string_view kWindow;
extern const std::string_view kReduce;
extern const std::string_view kSoftmax;
extern const std::string_view kLayerNorm;

}  // namespace onnxplan::kernels::gpu
