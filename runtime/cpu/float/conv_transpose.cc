// A transposed convolution, as a gather. Along a line, outputs one stride apart form a phase: they meet the
// same taps, at consecutive inputs. So each phase is an ordinary indirect product, and no zeros are
// multiplied.

#include "runtime/cpu/float/convolution.h"

namespace onnxplan::cpu {
namespace {

constexpr size_t kLongestRun = 240;

// The input that a tap carries to an output, if one lines up. It may lie outside the image; before, it wraps.
std::optional<size_t> origin(const kernels::WindowAxis& axis, size_t output, size_t tap) {
  const auto distance = static_cast<int64_t>(output + axis.pad - tap * axis.dilation);
  const auto stride = static_cast<int64_t>(axis.stride);
  if (distance % stride != 0) return std::nullopt;
  return static_cast<size_t>(distance / stride);
}

// Pixels of one phase of one output line.
struct Run {
  size_t line;
  size_t x;
  size_t count;
};

// Lists the taps that reach a run, with the input pixels of each, and returns how many there are.
size_t gather_taps(const Convolution& conv, const Run& run, const float* zeros, size_t* taps,
                   const float** table) {
  const auto& [depth, height, width] = conv.window;
  const size_t plane = run.line / height.output;
  size_t found = 0;
  for (size_t tap_line = 0; tap_line < depth.taps * height.taps; ++tap_line) {
    const size_t z = origin(depth, plane % depth.output, tap_line / height.taps).value_or(depth.input);
    const size_t y = origin(height, run.line % height.output, tap_line % height.taps).value_or(height.input);
    if (z >= depth.input || y >= height.input) continue;
    const Source line =
        from(conv.in, ((plane / depth.output * depth.input + z) * height.input + y) * width.input);
    for (size_t tap = 0; tap < width.taps; ++tap) {
      const std::optional<size_t> first = origin(width, run.x, tap);
      if (!first) continue;
      taps[found++] = tap_line * width.taps + tap;
      for (size_t index = 0; index < run.count; ++index) {
        *table++ = *first + index < width.input ? from(line, *first + index).data : zeros;
      }
    }
  }
  return found;
}

// Calls sum(product_of) for each run, where product_of(group) has the taps that reach the run.
void for_each_run(const Convolution& conv, const FloatMachine& machine, Scratch& scratch, const auto& sum) {
  const kernels::WindowAxis& width = conv.window.width;
  const size_t phases = std::min(width.stride, width.output);
  const size_t runs_per_phase = divide_up(divide_up(width.output, phases), kLongestRun);
  const size_t runs = conv.pixels() / width.output * runs_per_phase * phases;
  const float* zeros = filled(scratch, conv.groups * conv.inputs, 0);
  const PerWorker<size_t> taps(scratch, machine.pool, conv.taps());
  const PerWorker<const float*> tables(scratch, machine.pool, conv.taps() * kLongestRun);

  const auto work = [&](Range range, size_t worker) {
    for (size_t index = range.first; index < range.end(); ++index) {
      const size_t x = index / phases % runs_per_phase * kLongestRun * phases + index % phases;
      if (x >= width.output) continue;
      const Run run{index / phases / runs_per_phase, x,
                    std::min(kLongestRun, divide_up(width.output - x, phases))};
      const size_t found = gather_taps(conv, run, zeros, taps[worker], tables[worker]);
      sum([&](size_t group) {
        kernels::Gemm job =
            conv.product({group, {run.line * width.output + x, run.count}, {0, conv.columns}});
        job.taps = found;
        job.row_table = tables[worker];
        job.weight_taps = taps[worker];
        job.epilogue.residual.pitch *= phases;
        job.out.pitch *= phases;
        return job;
      });
    }
  };
  for_each_range(machine.pool, runs, conv.multiply_adds() / static_cast<double>(phases), work);
}

void run_each_channel(const Convolution& conv, const FloatMachine& machine, Scratch& scratch) {
  for_each_run(conv, machine, scratch, [&](const auto& product_of) {
    const kernels::Gemm first = product_of(0);
    machine.kernels.depthwise_taps({.extent = {first.extent.rows, conv.groups},
                                    .taps = first.taps,
                                    .row_table = first.row_table,
                                    .out = first.out,
                                    .panels = conv.panels,
                                    .bias = conv.epilogue.bias,
                                    .activation = conv.epilogue.activation,
                                    .weight_taps = first.weight_taps,
                                    .panel_taps = conv.taps()});
  });
}

}  // namespace

void run_transposed(const Convolution& conv, const FloatMachine& machine, Scratch& scratch) {
  for_each_run(conv, machine, scratch, [&](const auto& product_of) {
    for (size_t group = 0; group < conv.groups; ++group) machine.kernels.gemm(product_of(group));
  });
}

void run_transposed_depthwise(const Convolution& conv, const FloatMachine& machine, Scratch& scratch) {
  run_then_add_residual(run_each_channel, conv, machine, scratch);
}

}  // namespace onnxplan::cpu
