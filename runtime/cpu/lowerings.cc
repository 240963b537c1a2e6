#include "runtime/cpu/lowerings.h"

#include "runtime/cpu/float/lowerings.h"
#include "runtime/cpu/half/lowerings.h"
#include "runtime/cpu/integer/lowerings.h"
#include "runtime/cpu/sequence/lowerings.h"

namespace onnxplan::cpu {
namespace {

// Most lowerings vanish with their operator: see Op::as. These name what keeps the others.
using kernels::kept_for;

// clang-format off
constexpr Fusion kFusions[] = {
    kept_for(fuse_slices, "Conv"),
    kept_for(fuse_bands, "Conv"),
    kept_for(fuse_planar_conv, "Conv"),
    kept_for(fuse_gated_conv, "Conv"),
};
constexpr Lowering kLowerings[] = {
    lower_parts,  // First: a copy that may cost nothing beats any kernel.
    kept_for(lower_layer, "Conv", "ConvTranspose", "Linear"),
    lower_matmul,
    lower_grouped_matmul,
    lower_pool,
    lower_unary,
    lower_binary,
    kept_for(lower_half_layer, "f16"),
    kept_for(lower_half_pool, "f16"),
    kept_for(lower_half_mean, "f16"),
    kept_for(lower_half_unary, "f16"),
    kept_for(lower_half_binary, "f16"),
    kept_for(lower_half_transpose, "f16"),
    lower_loop,
    lower_batch_norm,
    lower_layer_norm,
    lower_group_norm,
    lower_lrn,
    lower_resize,
    lower_roi_align,
    lower_grid_sample,
    lower_softmax,
    lower_sum,
    lower_reduce,
    lower_search,
    lower_transpose,
    lower_repeat,
    kept_for(lower_byte_layer, "8-bit"),
    kept_for(lower_byte_matmul, "8-bit"),
    kept_for(lower_byte_pool, "8-bit"),
    kept_for(lower_byte_max, "8-bit"),
    kept_for(lower_byte_mean, "8-bit"),
    kept_for(lower_byte_softmax, "8-bit"),
    kept_for(lower_byte_resize, "8-bit"),
    kept_for(lower_byte_binary, "8-bit"),
    kept_for(lower_byte_unary, "8-bit"),
    kept_for(lower_dynamic_quantize, "8-bit"),
    kept_for(lower_byte_transpose, "8-bit"),
    lower_attention,
    lower_fourier,
    lower_recurrent,
    lower_gather,
    lower_scatter,
    lower_to_boxes,  // Last: it takes any transpose that no vector kernel has.
};
// clang-format on

}  // namespace

std::span<const Fusion> fusions() { return kFusions; }
std::span<const Lowering> lowerings() { return kLowerings; }

}  // namespace onnxplan::cpu
