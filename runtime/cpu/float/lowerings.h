#pragma once

// Calls on the fp32 kernels.

#include "runtime/cpu/machine/cpu_context.h"

namespace onnxplan::cpu {

CallPtr lower_layer(const PreparedStep& step, CpuContext& cpu);  // Conv, ConvTranspose and Linear.
CallPtr lower_grouped_matmul(const PreparedStep& step, CpuContext& cpu);
CallPtr lower_matmul(const PreparedStep& step, CpuContext& cpu);
CallPtr lower_pool(const PreparedStep& step, CpuContext& cpu);
CallPtr lower_unary(const PreparedStep& step, CpuContext& cpu);
CallPtr lower_binary(const PreparedStep& step, CpuContext& cpu);
CallPtr lower_batch_norm(const PreparedStep& step, CpuContext& cpu);
CallPtr lower_layer_norm(const PreparedStep& step, CpuContext& cpu);
CallPtr lower_group_norm(const PreparedStep& step, CpuContext& cpu);
CallPtr lower_lrn(const PreparedStep& step, CpuContext& cpu);
CallPtr lower_resize(const PreparedStep& step, CpuContext& cpu);
CallPtr lower_roi_align(const PreparedStep& step, CpuContext& cpu);
CallPtr lower_grid_sample(const PreparedStep& step, CpuContext& cpu);
CallPtr lower_softmax(const PreparedStep& step, CpuContext& cpu);
CallPtr lower_sum(const PreparedStep& step, CpuContext& cpu);
CallPtr lower_reduce(const PreparedStep& step, CpuContext& cpu);
CallPtr lower_search(const PreparedStep& step, CpuContext& cpu);  // ArgExtreme and TopK.
CallPtr lower_transpose(const PreparedStep& step, CpuContext& cpu);
CallPtr lower_repeat(const PreparedStep& step, CpuContext& cpu);  // A Gather that repeats each channel.

// A change to channels-last, and a convolution of few channels that can read the planes instead.
CallPtr fuse_planar_conv(std::span<const PreparedStep> upcoming, CpuContext& cpu);
// A factor for each channel, and a pointwise convolution whose weights can take it instead.
CallPtr fuse_gated_conv(std::span<const PreparedStep> upcoming, CpuContext& cpu);
// A pointwise convolution that widens a small image, and a depthwise one, a few channels at a time.
CallPtr fuse_slices(std::span<const PreparedStep> upcoming, CpuContext& cpu);
// A depthwise convolution or a pooling with the convolutions before and after it, a few rows at a time.
CallPtr fuse_bands(std::span<const PreparedStep> upcoming, CpuContext& cpu);

}  // namespace onnxplan::cpu
