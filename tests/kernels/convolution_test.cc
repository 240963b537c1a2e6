#include <doctest/doctest.h>

#include <cmath>

#include "kernels/panels.h"
#include "tests/kernels/fixtures.h"

namespace onnxplan::kernels::test {
namespace {

// A batch of two images with everything that a convolution reads, and the answer from plain loops.
struct Convolution {
  Convolution(const Window& window, size_t inputs, size_t columns, size_t variant)
      : taps(tap_count(window)),
        pixels(2 * output_pixels(window)),
        in(2 * input_pixels(window), inputs, 1),
        residual(pixels, columns, 3),
        weights(columns, inputs, taps),
        zeros(inputs),
        epilogue{weights.bias.data(), variant % 3 != 0 ? residual.source() : Source{},
                 some_activation(variant)} {
    in.fill_whole(1);
    residual.fill_whole(2);
    for (size_t pixel = 0; pixel < pixels; ++pixel) {
      std::vector<float> sums = weights.bias.values();
      for (size_t tap = 0; tap < taps; ++tap) {
        const long from = tapped_pixel(window, pixel, tap);
        for (size_t column = 0; from >= 0 && column < columns; ++column) {
          const float* x = &in.at(from, 0);
          const float* w = &weights.plain.at(column, tap);
          float& sum = sums[column];
          for (size_t input = 0; input < inputs; ++input) sum += x[input] * w[input * taps];
        }
      }
      for (size_t column = 0; column < columns; ++column) {
        const float extra = epilogue.residual.data ? residual.at(pixel, column) : 0;
        expected.push_back(activate(epilogue.activation, sums[column] + extra));
      }
    }
  }

  size_t taps;
  size_t pixels;
  FencedMatrix in;
  FencedMatrix residual;
  Weights weights;
  std::vector<float> zeros;
  Epilogue epilogue;
  std::vector<float> expected;
};

TEST_CASE("indirect convolution is exact") {
  struct Case {
    Window window;
    size_t inputs;
    size_t columns;
  };
  const Case cases[] = {
      {{{}, window_axis(5, 3, 1, 1), window_axis(6, 3, 1, 1)}, 5, 19},
      {{{}, window_axis(7, 3, 2, 0), window_axis(9, 5, 2, 2)}, 4, 8},
      {{{}, window_axis(6, 3, 1, 4, 4), window_axis(3, 2, 3, 5, 2)}, 3, 33},
      {{{}, {}, window_axis(70, 4, 1, 2)}, 2, 3},
      {{window_axis(3, 2, 1, 1), window_axis(4, 3, 2, 1), window_axis(2, 1, 1, 1)}, 3, 5},
      {{{}, window_axis(2, 3, 1, 1), window_axis(2, 3, 1, 1)}, 130, 5},  // Several taps to a cache block.
      {{{}, {}, window_axis(3, 2, 1, 1)}, 600, 5},                       // Several blocks to a tap.
  };
  size_t variant = 0;
  for (const auto& [window, inputs, columns] : cases) {
    const Convolution conv(window, inputs, columns, ++variant);
    std::vector<const float*> table(conv.taps * conv.pixels);
    fill_row_table(window, conv.in.source(), conv.zeros.data(), 0, conv.pixels, table.data());
    for (const FloatKernels* kernels : runnable_kernels()) {
      INFO(doctest::String(kernels->name), ", case ", variant);
      const FencedMatrix out(conv.pixels, columns, 2);
      kernels->gemm({.extent = out.extent(),
                     .depth = inputs,
                     .taps = conv.taps,
                     .row_table = table.data(),
                     .panels = conv.weights.panels.data(),
                     .panel_pitch = conv.taps * inputs * kPanelWidth,
                     .epilogue = conv.epilogue,
                     .out = out.destination()});
      CHECK(out.values() == conv.expected);
      CHECK(out.gaps_untouched());
    }
  }
}

std::vector<float> run_winograd(const FloatKernels& kernels, const Window& window, const Convolution& conv,
                                size_t tiles_at_once) {
  const FencedMatrix out(conv.pixels, conv.residual.extent().columns, 2);
  const size_t tiles = 2 * ((window.height.output + 3) / 4) * ((window.width.output + 3) / 4);
  for (size_t first = 0; first < tiles; first += tiles_at_once) {
    const size_t count = tiles - first < tiles_at_once ? tiles - first : tiles_at_once;
    const FencedMatrix scratch(1, kernels.winograd_scratch(count, conv.zeros.size()));
    kernels.winograd({.height = window.height,
                      .width = window.width,
                      .inputs = conv.zeros.size(),
                      .columns = out.extent().columns,
                      .first_tile = first,
                      .tiles = count,
                      .in = conv.in.source(),
                      .zeros = conv.zeros.data(),
                      .panels = conv.weights.panels.data(),
                      .epilogue = conv.epilogue,
                      .out = out.destination(),
                      .scratch = scratch.data()});
  }
  CHECK(out.gaps_untouched());
  return out.values();
}

TEST_CASE("Winograd's convolution rounds little, and alike in any grouping of tiles") {
  struct Case {
    size_t height, width, pad, inputs, columns;
  };
  size_t variant = 0;
  for (const Case& shape : {Case{1, 1, 1, 1, 1}, Case{8, 4, 1, 16, 16}, Case{7, 9, 0, 5, 70},
                            Case{3, 5, 2, 150, 7}, Case{10, 11, 1, 67, 3}}) {
    const Window window{
        {}, window_axis(shape.height, 3, 1, shape.pad), window_axis(shape.width, 3, 1, shape.pad)};
    const Convolution conv(window, shape.inputs, shape.columns, ++variant);
    for (const FloatKernels* kernels : runnable_kernels()) {
      INFO(doctest::String(kernels->name), ", case ", variant);
      const std::vector<float> found = run_winograd(*kernels, window, conv, 100);
      // A wrong index would be off by a whole number.
      size_t misses = 0;
      for (size_t index = 0; index < found.size(); ++index) {
        misses += !(std::fabs(found[index] - conv.expected[index]) < 2e-3F);
      }
      CHECK(misses == 0);
      CHECK(found == run_winograd(*kernels, window, conv, 3));
    }
  }
}

}  // namespace
}  // namespace onnxplan::kernels::test
