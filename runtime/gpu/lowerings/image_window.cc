#include "runtime/gpu/lowerings/image_window.h"

#include <algorithm>

namespace onnxplan::gpu {

bool is_plain_window(const ops::WindowGeometry& axes, ops::Layout layout) {
  constexpr int64_t kLargest = 1 << 14;
  return layout == ops::Layout::kChannelsLast && axes.size() <= 2 &&
         std::all_of(axes.begin(), axes.end(), [&](const ops::WindowAxis& axis) {
           return std::max({axis.kernel, axis.stride, axis.dilation, std::abs(axis.pad_before),
                            std::abs(axis.pad_after)}) <= kLargest;
         });
}

void define_window(Kernel& kernel, const PreparedStep& step, ops::WindowGeometry axes, bool kernel_is_fixed) {
  Sizes input = sizes_of(*step.input(0));
  Sizes output = sizes_of(*step.output());
  if (axes.size() == 1) {
    axes.insert(0, {});
    input.insert(1, 1);
    output.insert(1, 1);
  }
  for (size_t at = 0; at < 2; ++at) {
    const ops::WindowAxis& axis = axes[at];
    const auto define = [&](std::string_view name, const Size& size) {
      kernel.define(text("{}_{}", name, at == 0 ? "Y" : "X"), size);
    };
    const Size taps = kernel_is_fixed ? axis.kernel : Size::varying(axis.kernel);
    define("INPUT", input[at + 1]);
    define("OUTPUT", output[at + 1]);
    define("KERNEL", taps);
    define("STRIDE", axis.stride);
    define("DILATION", axis.dilation);
    define("PAD", (input[at + 1] + taps).implies(axis.pad_before));
    define("PAD_AFTER", (input[at + 1] + taps).implies(axis.pad_after));
  }
}

}  // namespace onnxplan::gpu
