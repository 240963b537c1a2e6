#pragma once

#include <optional>
#include <vector>

#include "runtime/cpu/float/images.h"

namespace onnxplan::cpu {

// How many taps count, for each output pixel of an image.
std::vector<float> averaging_divisors(const ops::WindowGeometry& geometry, bool count_include_pad);

// Max or average pooling, a line of output at a time. The input lines under it are first joined into one, and
// then that line's pixels: a window costs its height plus its width, and not their product.
class Pooling {
 public:
  // Nothing for any other step, or one that the fp32 kernels do not serve.
  static std::optional<Pooling> of(const PreparedStep& step);

  // Lines are numbered down, then in depth, then through the batch. `in` starts at line `first_input_line`.
  void run_line(const kernels::FloatKernels& kernels, size_t line, Source in, size_t first_input_line,
                float* scratch, Destination out) const;
  size_t scratch_floats() const;
  double operations() const;

  kernels::Window window;
  size_t batch = 1;
  size_t channels = 0;
  ops::Layout layout = ops::Layout::kChannelsLast;

 private:
  std::vector<float> divisors_;  // For an average.
};

}  // namespace onnxplan::cpu
