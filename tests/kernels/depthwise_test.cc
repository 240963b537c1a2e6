#include <doctest/doctest.h>

#include "tests/kernels/fixtures.h"

namespace onnxplan::kernels::test {
namespace {

std::vector<float> depthwise_plainly(const Window& window, const FencedMatrix& in, const Weights& weights,
                                     const Activation& activation) {
  std::vector<float> results;
  for (size_t pixel = 0; pixel < output_pixels(window); ++pixel) {
    std::vector<float> sums = weights.bias.values();
    for (size_t tap = 0; tap < tap_count(window); ++tap) {
      const long from = tapped_pixel(window, pixel, tap);
      for (size_t channel = 0; from >= 0 && channel < sums.size(); ++channel) {
        sums[channel] += in.at(from, channel) * weights.plain.at(channel, tap);
      }
    }
    for (const float sum : sums) results.push_back(activate(activation, sum));
  }
  return results;
}

void check_depthwise_rows(const Window& window, size_t channels, const Activation& activation) {
  FencedMatrix in(input_pixels(window), channels, 1);
  in.fill_whole(1);
  const Weights weights(channels, 1, tap_count(window));
  const std::vector<float> zeros(channels);
  const std::vector<float> expected = depthwise_plainly(window, in, weights, activation);
  for (const FloatKernels* kernels : runnable_kernels()) {
    INFO(doctest::String(kernels->name));
    REQUIRE(kernels->fits_depthwise_rows(window.height, window.width));
    const FencedMatrix out(output_pixels(window), channels, 2);
    kernels->depthwise_rows({.height = window.height,
                             .width = window.width,
                             .channels = channels,
                             .rows = window.height.output,
                             .in = in.source(),
                             .zeros = zeros.data(),
                             .panels = weights.panels.data(),
                             .bias = weights.bias.data(),
                             .activation = activation,
                             .out = out.destination()});
    CHECK(out.values() == expected);
    CHECK(out.gaps_untouched());
  }
}

TEST_CASE("blocked depthwise convolution is exact at every width") {
  struct Shape {
    size_t taps, stride;
  };
  size_t variant = 0;
  for (const Shape shape : {Shape{3, 1}, Shape{3, 2}, Shape{5, 1}, Shape{5, 2}, Shape{7, 1}}) {
    for (const size_t outputs : {4, 5, 7, 8, 12, 15}) {
      for (const size_t pad : {size_t{0}, shape.taps / 2}) {
        INFO(shape.taps, " taps, stride ", shape.stride, ", ", outputs, " outputs, pad ", pad);
        const size_t width = (outputs - 1) * shape.stride + shape.taps - 2 * pad;
        const Window window{{},
                            window_axis(3, shape.taps, shape.stride, 3),
                            window_axis(width, shape.taps, shape.stride, pad)};
        ++variant;
        check_depthwise_rows(window,
                             variant == 5       ? 147
                             : variant % 3 == 0 ? 19
                                                : 2,
                             some_activation(variant));
      }
    }
  }
}

TEST_CASE("depthwise convolution is exact for any window") {
  const Window windows[] = {
      {{}, window_axis(5, 3, 2, 1), window_axis(6, 3, 2, 1)},
      {{}, window_axis(4, 2, 1, 1, 2), window_axis(5, 4, 3, 3)},
      {window_axis(3, 2, 1, 0), window_axis(2, 1, 1, 0), window_axis(3, 2, 2, 1)},
  };
  for (size_t variant = 0; variant < 9; ++variant) {
    const Window& window = windows[variant % 3];
    const size_t channels = variant < 3 ? 1 : variant < 6 ? 16 : 23;
    const size_t pixels = output_pixels(window);
    FencedMatrix in(input_pixels(window), channels, 1);
    in.fill_whole(1);
    const Weights weights(channels, 1, tap_count(window));
    const std::vector<float> zeros(channels);
    std::vector<const float*> table(tap_count(window) * pixels);
    fill_row_table(window, in.source(), zeros.data(), 0, pixels, table.data());
    for (const FloatKernels* kernels : runnable_kernels()) {
      INFO(doctest::String(kernels->name), ", variant ", variant);
      const FencedMatrix out(pixels, channels, 2);
      kernels->depthwise_taps({out.extent(), tap_count(window), table.data(), out.destination(),
                               weights.panels.data(), weights.bias.data(), some_activation(variant)});
      CHECK(out.values() == depthwise_plainly(window, in, weights, some_activation(variant)));
      CHECK(out.gaps_untouched());
    }
  }
}

}  // namespace
}  // namespace onnxplan::kernels::test
