#include "tests/kernels/fixtures.h"

#include <cmath>
#include <new>

#include "kernels/dispatch/tables.h"
#include "kernels/panels.h"
#include "runtime/os/processor.h"

namespace onnxplan::kernels::test {
namespace {

// Uniform in [0, 2^16).
uint32_t next(uint32_t& state) {
  state = state * 1664525U + 1013904223U;
  return state >> 16U;
}

}  // namespace

std::vector<const FloatKernels*> runnable_kernels() {
  std::vector<const FloatKernels*> tables;
  for (const InstructionSet& set : kInstructionSets) {
    const FloatKernels& table = float_kernels(set.needs);
    if (os::processor_features().contains(set.needs) && table.name == set.name) tables.push_back(&table);
  }
  return tables;
}

FencedMatrix::FencedMatrix(size_t rows, size_t columns, size_t gap)
    : extent_{rows, columns},
      pitch_(columns + gap),
      memory_((rows * pitch_ - gap) * sizeof(float)),
      data_(reinterpret_cast<float*>(memory_.data())) {}

void FencedMatrix::fill_whole(uint32_t seed) {
  for (size_t row = 0; row < extent_.rows; ++row) {
    for (size_t column = 0; column < extent_.columns; ++column) at(row, column) = float(next(seed) % 9) - 4;
  }
}

void FencedMatrix::fill_real(uint32_t seed, float magnitude) {
  for (size_t row = 0; row < extent_.rows; ++row) {
    for (size_t column = 0; column < extent_.columns; ++column) {
      at(row, column) = (float(next(seed)) / 32767.5F - 1) * magnitude;
    }
  }
}

std::vector<float> FencedMatrix::values() const {
  std::vector<float> result;
  for (size_t row = 0; row < extent_.rows; ++row) {
    result.insert(result.end(), &at(row, 0), &at(row, 0) + extent_.columns);
  }
  return result;
}

bool FencedMatrix::gaps_untouched() const {
  bool untouched = std::isnan(data_[-1]);
  for (size_t row = 0; row + 1 < extent_.rows; ++row) {
    for (size_t column = extent_.columns; column < pitch_; ++column) untouched &= std::isnan(at(row, column));
  }
  return untouched;
}

Weights::Weights(size_t columns, size_t inputs, size_t taps)
    : plain(columns, inputs * taps),
      panels(1, PanelShape{1, columns, inputs, taps}.elements()),
      bias(1, columns) {
  plain.fill_whole(11);
  bias.fill_whole(12);
  pack_panels({1, columns, inputs, taps}, sizeof(float), plain.data(), panels.data());
}

float activate(const Activation& activation, float x) {
  switch (activation.function) {
    case UnaryFunction::kRelu: return std::fmax(x, 0.0F);
    case UnaryFunction::kClip: return std::fmin(std::fmax(x, activation.alpha), activation.beta);
    case UnaryFunction::kAbs: return std::fabs(x);
    default: return x;
  }
}

Activation some_activation(size_t index) {
  using enum UnaryFunction;
  const Activation choices[] = {{}, {kRelu}, {kClip, -9, 14}, {kAbs}};
  return choices[index % 4];
}

WindowAxis window_axis(size_t input, size_t taps, size_t stride, size_t pad, size_t dilation) {
  return {input, (input + 2 * pad - (taps - 1) * dilation - 1) / stride + 1, taps, stride, dilation, pad};
}

size_t input_pixels(const Window& window) {
  return window.depth.input * window.height.input * window.width.input;
}
size_t output_pixels(const Window& window) {
  return window.depth.output * window.height.output * window.width.output;
}

long tapped_pixel(const Window& window, size_t pixel, size_t tap) {
  long found = 0;
  long step = 1;
  for (const WindowAxis* axis : {&window.width, &window.height, &window.depth}) {
    const long at =
        long(pixel % axis->output * axis->stride + tap % axis->taps * axis->dilation) - long(axis->pad);
    if (at < 0 || at >= long(axis->input)) return -1;
    found += at * step;
    step *= long(axis->input);
    pixel /= axis->output;
    tap /= axis->taps;
  }
  return found + long(pixel) * step;
}

}  // namespace onnxplan::kernels::test
