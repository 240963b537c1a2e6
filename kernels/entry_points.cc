#include "kernels/entry_points.h"

#include "kernels/gemm/tile.h"

namespace onnxplan::kernels::ONNXPLAN_ISA {

constinit const FloatKernels kFloatKernels = {
    .name = kName,
    .lanes = kLanes,
    .tile_columns = kTileColumns,
    .gemm = gemm,
    .narrow_gemm = narrow_gemm,
    .gathered_gemm = gathered_gemm,
    .winograd = winograd,
    .winograd_scratch = winograd_scratch,
    .recurrent_cell = recurrent_cell,
    .dot_rows = dot_rows,
    .weigh_rows = weigh_rows,
    .fits_depthwise_rows = fits_depthwise_rows,
    .depthwise_rows = depthwise_rows,
    .depthwise_taps = depthwise_taps,
    .has_unary = has_unary,
    .unary = unary,
    .has_binary = has_binary,
    .binary = binary,
    .join_three = join_three,
    .scale_and_shift = scale_and_shift,
    .softmax_rows = softmax_rows,
    .softmax_columns = softmax_columns,
    .sum_rows = sum_rows,
    .sum_columns = sum_columns,
    .reduce_rows = reduce_rows,
    .reduce_columns = reduce_columns,
    .search_rows = search_rows,
    .search_columns = search_columns,
    .row_moments = row_moments,
    .column_moments = column_moments,
    .normalize_rows = normalize_rows,
    .blend = blend,
    .transpose = transpose,
};

}  // namespace onnxplan::kernels::ONNXPLAN_ISA
