#include "runtime/cpu/float/direct.h"

#include <utility>

namespace onnxplan::cpu {
namespace {

constexpr size_t kRowsAtOnce = 4;

// The inputs under a run of outputs, padding included.
size_t inputs_under(const kernels::WindowAxis& axis, size_t outputs) {
  return (outputs - 1) * axis.stride + axis.taps;
}

void run_all_rows(const Convolution& conv, bool planar, const FloatMachine& machine, Scratch& scratch) {
  const DirectConvolution direct(conv, planar, machine, scratch);
  const size_t height = conv.window.height.output;
  for_each_range(machine.pool, conv.batch * height, conv.multiply_adds(), [&](Range lines, size_t worker) {
    for (size_t line = lines.first; line < lines.end();) {
      const Range rows{line % height, std::min(height - line % height, lines.end() - line)};
      direct.run_rows(line / height, rows, from(conv.out, line * conv.window.width.output), worker);
      line += rows.count;
    }
  });
}

}  // namespace

bool DirectConvolution::suits(const Convolution& conv, bool has_residual) {
  // Longer runs do as well through a row table. Work is shared out by rows, so a line would take one thread.
  constexpr size_t kLongestRun = 16;
  const auto& [depth, height, width] = conv.window;
  return suits_staging(conv) && !has_residual && is_flat(conv.window) &&
         conv.inputs * width.taps <= kLongestRun && height.dilation == 1 && height.stride <= height.taps &&
         height.output >= kRowsAtOnce && width.output >= kernels::kFewestGatheredRows;
}

DirectConvolution::DirectConvolution(const Convolution& conv, bool planar, const FloatMachine& machine,
                                     Scratch& scratch)
    : conv_(conv),
      kernels_(machine.kernels),
      planes_(planar ? conv.inputs : 1),
      pixel_floats_(conv.inputs / planes_),
      line_floats_(inputs_under(conv.window.width, conv.window.width.output) * pixel_floats_),
      copies_(scratch, machine.pool, inputs_under(conv.window.height, kRowsAtOnce) * planes_ * line_floats_),
      offsets_(scratch.take<size_t>(conv.taps() * conv.inputs).data()) {
  if (planar) conv_.in.pitch = 1;
  size_t* offset = offsets_;
  for (size_t y = 0; y < conv.window.height.taps; ++y) {
    for (size_t x = 0; x < conv.window.width.taps; ++x) {
      for (size_t input = 0; input < conv.inputs; ++input)
        *offset++ = y * planes_ * line_floats_ + x * pixel_floats_ + input * (planar ? line_floats_ : 1);
    }
  }
}

void DirectConvolution::copy_lines(size_t image, Range rows, float* to) const {
  const auto& [depth, height, width] = conv_.window;
  const size_t before = width.pad * pixel_floats_;
  const size_t pixels = std::min(width.input, inputs_under(width, width.output) - width.pad);
  for (size_t line = 0; line < inputs_under(height, rows.count); ++line) {
    const size_t y = kernels::tapped_input(height, rows.first, line);
    for (size_t plane = 0; plane < planes_; ++plane, to += line_floats_) {
      size_t done = 0;
      if (y < height.input) {
        std::fill_n(to, before, 0.0F);
        kernels_.unary({}, {pixels, pixel_floats_},
                       from(conv_.in, ((image * planes_ + plane) * height.input + y) * width.input),
                       {to + before, pixel_floats_});
        done = before + pixels * pixel_floats_;
      }
      std::fill(to + done, to + line_floats_, 0.0F);
    }
  }
}

void DirectConvolution::run_rows(size_t image, Range rows, Destination out, size_t worker) const {
  const auto& [depth, height, width] = conv_.window;
  kernels::Gemm job = conv_.product({0, {0, width.output}, {0, conv_.columns}});
  job.depth *= std::exchange(job.taps, 1);
  for (size_t row = 0; row < rows.count; ++row) {
    if (row % kRowsAtOnce == 0)
      copy_lines(image, {rows.first + row, std::min(kRowsAtOnce, rows.count - row)}, copies_[worker]);
    job.lhs = {copies_[worker] + row % kRowsAtOnce * height.stride * planes_ * line_floats_,
               width.stride * pixel_floats_};
    job.out = from(out, row * width.output);
    kernels_.gathered_gemm(job, offsets_);
  }
}

void run_direct(const Convolution& conv, const FloatMachine& machine, Scratch& scratch) {
  run_all_rows(conv, false, machine, scratch);
}

void run_direct_planes(const Convolution& conv, const FloatMachine& machine, Scratch& scratch) {
  run_all_rows(conv, true, machine, scratch);
}

}  // namespace onnxplan::cpu
