#include "runtime/cpu/float/methods/staging.h"

namespace onnxplan::cpu {
namespace {

size_t staged_width(const kernels::WindowAxis& width) {
  return (width.output - 1) * width.stride + width.taps;
}

// Writes the first pixels of one line of the input.
void copy_line(const Layer& layer, Source in, const kernels::FloatKernels& kernels, size_t line, size_t count,
               Destination to) {
  const size_t pixel = line * layer.window.width.input;
  if (!layer.reads_planes) return kernels.unary({}, {count, layer.inputs}, from(in, pixel), to);
  const size_t plane = layer.input_pixels();
  kernels.transpose({layer.inputs, count},
                    from(Source{in.data, plane}, pixel / plane * layer.inputs, pixel % plane), to);
}

}  // namespace

bool can_stage(const Layer& layer) {
  const kernels::WindowAxis& width = layer.window.width;
  return layer.groups == 1 && width.taps > 1 && width.dilation == 1 && width.pad < width.taps &&
         staged_width(width) <= width.input + 2 * width.taps;
}

Source stage(const Layer& layer, Source in, CpuContext& cpu, Scratch& scratch) {
  const kernels::WindowAxis& width = layer.window.width;
  const size_t lines = layer.batch * layer.window.depth.input * layer.window.height.input;
  const size_t line_floats = staged_width(width) * layer.inputs;
  const size_t copied = std::min(width.input, staged_width(width) - width.pad);
  float* staged = scratch.take<float>(lines * line_floats).data();
  const double cost = static_cast<double>(lines * line_floats) * kElementCost;
  for_each_range(cpu.pool, lines, cost, [&](Range range, size_t /*worker*/) {
    for (size_t line = range.first; line < range.end(); ++line) {
      float* to = staged + line * line_floats;
      std::fill_n(to, width.pad * layer.inputs, 0.0F);
      copy_line(layer, in, cpu.floats, line, copied,
                Destination{to + width.pad * layer.inputs, layer.inputs});
      std::fill(to + (width.pad + copied) * layer.inputs, to + line_floats, 0.0F);
    }
  });
  return {staged, layer.inputs};
}

Layer staged_form(Layer layer) {
  kernels::WindowAxis& width = layer.window.width;
  layer.inputs *= width.taps;
  width = {.input = staged_width(width), .output = width.output, .stride = width.stride};
  return layer;
}

}  // namespace onnxplan::cpu
