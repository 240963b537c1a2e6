#pragma once

#include <string_view>

// The bodies of GPU kernels. Each file lists the macros that the writer must define for its templates.
//
// They keep to what OpenCL C and GLSL ES share: no pointers, no implicit conversions, no ##, and no remainder
// of a negative number. Types and functions have OpenCL's names. The rest is said in words that a dialect
// defines:
//
//   GROUP, MEMBER                  the work-group's index, and the item's within it; grids have one axis
//   BARRIER, UNROLL_TWICE
//   UNROLL                         only before `for (int i = 0; i < MACRO_OR_NUMBER; ++i)`
//   INT4(...), FLOAT4(...), CAST(type, x), TO_FLOAT4(x)
//   to_half(x)                     the nearest f16, as a float
//   load_NAME(at), store_NAME(at, x)   for each buffer: one element or four, as the kernel declares
//
// f16 is loaded as float, and integers of fewer than 32 bits as int.
namespace onnxplan::kernels::gpu {

extern const std::string_view kFunctions;  // Goes before any kernel.

extern const std::string_view kEachItem;
extern const std::string_view kWindow;

extern const std::string_view kProductStart;  // Goes before either of the next two.
extern const std::string_view kDirectProduct;
extern const std::string_view kStagedProduct;
extern const std::string_view kDeliver;
extern const std::string_view kMultiplyAlone;
extern const std::string_view kMultiplyInTeams;
extern const std::string_view kTeamColumn;
extern const std::string_view kTotalRows;
extern const std::string_view kTotalColumns;
extern const std::string_view kCentreSums;

extern const std::string_view kReduce;
extern const std::string_view kLogSumExp;
extern const std::string_view kArgExtreme;
extern const std::string_view kSoftmax;
extern const std::string_view kAttentionWeights;
extern const std::string_view kByteSoftmax;
extern const std::string_view kNormalize;
extern const std::string_view kRange;

}  // namespace onnxplan::kernels::gpu
