#include "runtime/cpu/float/convolution.h"

namespace onnxplan::cpu {

bool Convolution::is_depthwise_by_rows(const kernels::FloatKernels& kernels) const {
  return is_depthwise() && is_flat(window) && kernels.fits_depthwise_rows(window.height, window.width);
}

kernels::DepthwiseRows Convolution::depthwise_rows(size_t image, Range rows, const float* zeros) const {
  return {.height = window.height,
          .width = window.width,
          .channels = groups,
          .first_row = rows.first,
          .rows = rows.count,
          .in = from(in, image * input_pixels(window)),
          .zeros = zeros,
          .panels = panels,
          .bias = epilogue.bias,
          .activation = epilogue.activation,
          .out = from(out, (image * window.height.output + rows.first) * window.width.output)};
}

namespace {

double cost_of(const Convolution& conv) {
  return 2 * conv.multiply_adds() + static_cast<double>(conv.pixels() * conv.groups) * kElementCost;
}

void run_by_rows(const Convolution& conv, const FloatMachine& machine, const float* zeros) {
  const size_t height = conv.window.height.output;
  for_each_range(machine.pool, conv.batch * height, cost_of(conv), [&](Range lines, size_t /*worker*/) {
    for (size_t line = lines.first; line < lines.end();) {
      const Range rows{line % height, std::min(height - line % height, lines.end() - line)};
      machine.kernels.depthwise_rows(conv.depthwise_rows(line / height, rows, zeros));
      line += rows.count;
    }
  });
}

void run_by_table(const Convolution& conv, const FloatMachine& machine, const float* zeros,
                  Scratch& scratch) {
  const size_t longest = table_pixels(conv.window);
  const PerWorker<const float*> tables(scratch, machine.pool, longest * conv.taps());
  for_each_range(machine.pool, conv.pixels(), cost_of(conv), [&](Range range, size_t worker) {
    for_each_piece(range, longest, [&](Range pixels) {
      kernels::fill_row_table(conv.window, conv.in, zeros, pixels.first, pixels.count, tables[worker]);
      machine.kernels.depthwise_taps({.extent = {pixels.count, conv.groups},
                                      .taps = conv.taps(),
                                      .row_table = tables[worker],
                                      .out = from(conv.out, pixels.first),
                                      .panels = conv.panels,
                                      .bias = conv.epilogue.bias,
                                      .activation = conv.epilogue.activation});
    });
  });
}

void run_without_residual(const Convolution& conv, const FloatMachine& machine, Scratch& scratch) {
  const float* zeros = filled(scratch, conv.groups, 0);
  if (conv.is_depthwise_by_rows(machine.kernels)) {
    run_by_rows(conv, machine, zeros);
  } else {
    run_by_table(conv, machine, zeros, scratch);
  }
}

}  // namespace

void run_depthwise(const Convolution& conv, const FloatMachine& machine, Scratch& scratch) {
  run_then_add_residual(run_without_residual, conv, machine, scratch);
}

void run_then_add_residual(decltype(ConvMethod::run) method, const Convolution& conv,
                           const FloatMachine& machine, Scratch& scratch) {
  if (conv.epilogue.residual.data == nullptr) return method(conv, machine, scratch);

  // Few depthwise layers have a residual, so it takes a pass of its own. The output may still hold it.
  Convolution sums = conv;
  sums.epilogue = {.bias = conv.epilogue.bias};
  sums.out = {scratch.take<float>(conv.pixels() * conv.groups).data(), conv.groups};
  method(sums, machine, scratch);
  for_each_block(machine.pool, element_grid(1, {conv.pixels(), conv.groups}), kElementCost,
                 [&](const Block& block) {
                   const Destination sum = from(sums.out, block);
                   const Source residual = from(conv.epilogue.residual, block);
                   machine.kernels.binary(kernels::BinaryFunction::kAdd, block.extent(),
                                          {sum.data, sum.pitch}, {residual.data, residual.pitch}, sum);
                   machine.kernels.unary(conv.epilogue.activation, block.extent(), {sum.data, sum.pitch},
                                         from(conv.out, block));
                 });
}

}  // namespace onnxplan::cpu
