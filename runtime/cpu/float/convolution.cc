#include "runtime/cpu/float/convolution.h"

namespace onnxplan::cpu {
namespace {

// Tasks start on a multiple of the tile heights in common use.
constexpr size_t kRowStep = 24;

Grid grid_for(const Convolution& conv, const FloatMachine& machine, size_t matrices, size_t depth) {
  const size_t row_step = conv.pixels() < 16 * kRowStep ? 2 : kRowStep;
  return product_grid(machine.pool, matrices, {conv.pixels(), conv.columns}, depth, row_step,
                      machine.kernels.tile_columns);
}

size_t staged_width(const kernels::WindowAxis& width) {
  return (width.output - 1) * width.stride + width.taps;
}

// Writes the first pixels of one line of the input.
void copy_line(const Convolution& conv, bool planar, const kernels::FloatKernels& kernels, size_t line,
               size_t count, Destination to) {
  const size_t pixel = line * conv.window.width.input;
  if (!planar) return kernels.unary({}, {count, conv.inputs}, from(conv.in, pixel), to);
  const size_t plane = input_pixels(conv.window);
  kernels.transpose({conv.inputs, count},
                    from(Source{conv.in.data, plane}, pixel / plane * conv.inputs, pixel % plane), to);
}

}  // namespace

bool Convolution::is_pointwise() const {
  const auto is_plain = [](const kernels::WindowAxis& axis) {
    return axis.taps == 1 && axis.pad == 0 && axis.input == axis.output &&
           (axis.stride == 1 || axis.input == 1);
  };
  return is_plain(window.depth) && is_plain(window.height) && is_plain(window.width);
}

kernels::Gemm Convolution::product(const Block& block) const {
  const kernels::PanelShape shape = panel_shape();
  const size_t panel = block.matrix * shape.panels() + block.columns.first / kernels::kPanelWidth;
  const size_t column = block.matrix * columns + block.columns.first;
  return {.extent = block.extent(),
          .depth = inputs,
          .taps = shape.taps,
          .table_offset = block.matrix * inputs,
          .panels = panels + panel * shape.panel_elements(),
          .panel_pitch = shape.panel_elements(),
          .epilogue = from(epilogue, block.rows.first, column),
          .out = from(out, block.rows.first, column)};
}

void run_pointwise(const Convolution& conv, const FloatMachine& machine, Scratch& /*scratch*/) {
  const Grid grid = grid_for(conv, machine, conv.groups, conv.inputs);
  machine.pool.parallel_for(grid.size(), [&](size_t task, size_t /*worker*/) {
    const Block block = grid.block(task);
    kernels::Gemm job = conv.product(block);
    job.lhs = from(conv.in, block.rows.first, block.matrix * conv.inputs);
    machine.kernels.gemm(job);
  });
}

void run_indirect(const Convolution& conv, const FloatMachine& machine, Scratch& scratch) {
  const float* zeros = filled(scratch, conv.groups * conv.inputs, 0);
  const size_t longest = table_pixels(conv.window);
  const PerWorker<const float*> tables(scratch, machine.pool, longest * conv.taps());
  // A task takes in all the groups, which share its tables.
  const Grid grid = grid_for(conv, machine, 1, conv.groups * conv.inputs * conv.taps());
  machine.pool.parallel_for(grid.size(), [&](size_t task, size_t worker) {
    const Block block = grid.block(task);
    for (size_t first = block.rows.first; first < block.rows.end(); first += longest) {
      const Range pixels{first, std::min(longest, block.rows.end() - first)};
      kernels::fill_row_table(conv.window, conv.in, zeros, pixels.first, pixels.count, tables[worker]);
      for (size_t group = 0; group < conv.groups; ++group) {
        kernels::Gemm job = conv.product({group, pixels, block.columns});
        job.row_table = tables[worker];
        machine.kernels.gemm(job);
      }
    }
  });
}

bool can_stage(const Convolution& conv) {
  const kernels::WindowAxis& width = conv.window.width;
  return conv.groups == 1 && width.taps > 1 && width.dilation == 1 && width.pad < width.taps &&
         staged_width(width) <= width.input + 2 * width.taps;
}

bool suits_staging(const Convolution& conv) { return conv.inputs < 8 && can_stage(conv); }

Convolution stage(const Convolution& conv, bool planar, const FloatMachine& machine, Scratch& scratch) {
  const kernels::WindowAxis& width = conv.window.width;
  const size_t lines = conv.batch * conv.window.depth.input * conv.window.height.input;
  const size_t line_floats = staged_width(width) * conv.inputs;
  const size_t copied = std::min(width.input, staged_width(width) - width.pad);
  float* staged = scratch.take<float>(lines * line_floats).data();
  const double cost = static_cast<double>(lines * line_floats) * kElementCost;
  for_each_range(machine.pool, lines, cost, [&](Range range, size_t /*worker*/) {
    for (size_t line = range.first; line < range.end(); ++line) {
      float* to = staged + line * line_floats;
      std::fill_n(to, width.pad * conv.inputs, 0.0F);
      copy_line(conv, planar, machine.kernels, line, copied,
                Destination{to + width.pad * conv.inputs, conv.inputs});
      std::fill(to + (width.pad + copied) * conv.inputs, to + line_floats, 0.0F);
    }
  });

  // The panels order weights by tap and then by input, so they already suit these overlapping, wider pixels.
  Convolution wide = conv;
  wide.window.width = {.input = staged_width(width), .output = width.output, .stride = width.stride};
  wide.inputs = conv.inputs * width.taps;
  wide.in = {staged, conv.inputs};
  return wide;
}

void run_staged(const Convolution& conv, const FloatMachine& machine, Scratch& scratch) {
  run_indirect(stage(conv, false, machine, scratch), machine, scratch);
}

void run_staged_planes(const Convolution& conv, const FloatMachine& machine, Scratch& scratch) {
  run_indirect(stage(conv, true, machine, scratch), machine, scratch);
}

}  // namespace onnxplan::cpu
