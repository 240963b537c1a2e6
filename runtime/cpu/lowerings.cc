#include "runtime/cpu/lowerings.h"

#include "runtime/cpu/float/lowerings.h"
#include "runtime/cpu/half/lowerings.h"
#include "runtime/cpu/integer/lowerings.h"
#include "runtime/cpu/sequence/lowerings.h"

namespace onnxplan::cpu {
namespace {

// clang-format off
constexpr Fusion kFusions[] = {
    fuse_slices,
    fuse_bands,
    fuse_planar_conv,
    fuse_gated_conv,
};
constexpr Lowering kLowerings[] = {
    lower_parts,  // First: a copy that may cost nothing beats any kernel.
    lower_layer,
    lower_matmul,
    lower_pool,
    lower_unary,
    lower_binary,
    lower_half_layer,
    lower_half_pool,
    lower_half_mean,
    lower_half_unary,
    lower_half_binary,
    lower_half_transpose,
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
    lower_byte_layer,
    lower_byte_matmul,
    lower_byte_pool,
    lower_byte_max,
    lower_byte_mean,
    lower_byte_softmax,
    lower_byte_resize,
    lower_byte_binary,
    lower_byte_unary,
    lower_dynamic_quantize,
    lower_byte_transpose,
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
