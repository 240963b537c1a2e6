#pragma once

// The ways to compute a convolution. conv.cc chooses among them.

#include "kernels/panels.h"
#include "runtime/cpu/float/images.h"

namespace onnxplan::cpu {

// A Conv, a ConvTranspose, or a Linear as a row of pixels.
struct Convolution {
  kernels::Window window;
  size_t batch = 1;
  size_t groups = 1;
  size_t inputs = 0;  // In one group, as are the columns.
  size_t columns = 0;

  // These are set for each run.
  Source in;
  const float* panels = nullptr;
  kernels::Epilogue epilogue;
  Destination out;

  size_t taps() const { return kernels::tap_count(window); }
  size_t pixels() const { return batch * output_pixels(window); }
  kernels::PanelShape panel_shape() const { return {groups, columns, inputs, taps()}; }
  double multiply_adds() const {
    return static_cast<double>(pixels() * groups * columns) * static_cast<double>(inputs * taps());
  }

  bool is_pointwise() const;
  bool is_plain_product() const { return groups == 1 && is_pointwise(); }
  bool is_depthwise() const { return groups > 1 && inputs == 1 && columns == 1; }
  bool is_depthwise_by_rows(const kernels::FloatKernels& kernels) const;

  // The product for some pixels and columns of one group, less its left side.
  kernels::Gemm product(const Block& block) const;
  // Some rows of one image, for a depthwise convolution.
  kernels::DepthwiseRows depthwise_rows(size_t image, Range rows, const float* zeros) const;
};

struct ConvMethod {
  std::string_view name;
  void (*run)(const Convolution& conv, const FloatMachine& machine, Scratch& scratch);
};

void run_pointwise(const Convolution& conv, const FloatMachine& machine, Scratch& scratch);
void run_indirect(const Convolution& conv, const FloatMachine& machine, Scratch& scratch);
void run_depthwise(const Convolution& conv, const FloatMachine& machine, Scratch& scratch);
void run_transposed(const Convolution& conv, const FloatMachine& machine, Scratch& scratch);
void run_transposed_depthwise(const Convolution& conv, const FloatMachine& machine, Scratch& scratch);
// Runs a depthwise method, which takes no residual, and adds any afterwards.
void run_then_add_residual(decltype(ConvMethod::run) method, const Convolution& conv,
                           const FloatMachine& machine, Scratch& scratch);

// With few channels, a padded copy of the input turns each row of taps into one run of numbers.
bool can_stage(const Convolution& conv);
bool suits_staging(const Convolution& conv);
// Makes that copy, and returns the indirect convolution that reads it. With `planar`, the input is
// channels-first.
Convolution stage(const Convolution& conv, bool planar, const FloatMachine& machine, Scratch& scratch);
void run_staged(const Convolution& conv, const FloatMachine& machine, Scratch& scratch);
void run_staged_planes(const Convolution& conv, const FloatMachine& machine, Scratch& scratch);

bool suits_narrow(const Convolution& conv, size_t lanes);
void run_narrow(const Convolution& layer, const FloatMachine& machine, Scratch& scratch);

bool suits_winograd(const Convolution& layer);
void run_winograd(const Convolution& layer, const FloatMachine& machine, Scratch& scratch);

}  // namespace onnxplan::cpu
