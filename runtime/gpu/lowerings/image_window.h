#pragma once

#include "runtime/gpu/writer/kernel.h"
#include "runtime/ops/windows/window.h"

namespace onnxplan::gpu {

// Whether kernels serve this window: channels-last, one or two spatial axes, and numbers far from
// overflowing.
bool is_plain_window(const ops::WindowGeometry& axes, ops::Layout layout);

// Defines INPUT, OUTPUT, KERNEL, STRIDE, DILATION and PAD, each with _Y and _X. One spatial axis counts as X.
// `kernel_is_fixed` is false for weights of a dynamic shape.
void define_window(Kernel& kernel, const PreparedStep& step, ops::WindowGeometry axes, bool kernel_is_fixed);

}  // namespace onnxplan::gpu
