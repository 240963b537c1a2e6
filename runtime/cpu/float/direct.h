#pragma once

#include "runtime/cpu/float/convolution.h"

namespace onnxplan::cpu {

// A small window over a few channels, such as a network's first, in whichever layout the image has. Its runs
// of numbers are too short for a row table. A worker pads a few lines at a time, and the product reads them
// there.
class DirectConvolution {
 public:
  static bool suits(const Convolution& conv, bool has_residual);

  // With `planar`, the input is channels-first. It lives for one run.
  DirectConvolution(const Convolution& conv, bool planar, const FloatMachine& machine, Scratch& scratch);

  // `out` starts at the first of the rows.
  void run_rows(size_t image, Range rows, Destination out, size_t worker) const;

 private:
  void copy_lines(size_t image, Range rows, float* to) const;

  Convolution conv_;
  const kernels::FloatKernels& kernels_;
  size_t planes_;
  size_t pixel_floats_;
  size_t line_floats_;  // In the copy, which is [lines][planes][padded pixels][pixel_floats_].
  PerWorker<float> copies_;
  size_t* offsets_;
};

void run_direct(const Convolution& conv, const FloatMachine& machine, Scratch& scratch);
void run_direct_planes(const Convolution& conv, const FloatMachine& machine, Scratch& scratch);

}  // namespace onnxplan::cpu
