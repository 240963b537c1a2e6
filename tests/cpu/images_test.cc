#include <doctest/doctest.h>

#include "runtime/cpu/float/lowerings.h"
#include "runtime/ops/normalization/group_norm.h"
#include "runtime/ops/normalization/layer_norm.h"
#include "runtime/ops/normalization/lrn.h"
#include "runtime/ops/sampling/grid.h"
#include "runtime/ops/sampling/resize.h"
#include "tests/cpu/trial.h"

namespace onnxplan::cpu::test {
namespace {

constexpr ops::Layout kLayouts[] = {ops::Layout::kChannelsFirst, ops::Layout::kChannelsLast};

Extents image(ops::Layout layout, int64_t channels, int64_t height, int64_t width) {
  return ops::ImageAxes(Extents{2, channels, height, width}, ops::Layout::kChannelsFirst).in_order(layout);
}

TEST_CASE("resizing in either layout") {
  using Mode = ops::Resize::Mode;
  using Sizes = std::vector<int64_t>;
  for (const ops::Layout layout : kLayouts) {
    for (const Mode mode : {Mode::kNearest, Mode::kLinear, Mode::kCubic}) {
      for (const Sizes& sizes : {Sizes{31, 40}, Sizes{4, 3}, Sizes{9, 25}, Sizes{20, 11}}) {
        Trial trial;
        trial.step(ops::Resize{.mode = mode, .axes = {2, 3}, .antialias = true, .layout = layout},
                   {trial.input(image(layout, 70, 9, 11)), kNoValue, kNoValue, trial.integers(sizes)});
        trial.check(lower_resize, mode == Mode::kNearest ? "pick" : "blend");
      }
    }
  }
}

TEST_CASE("layer and RMS normalization") {
  for (const int64_t columns : {3, 64, 83, 4500}) {
    for (const bool rms : {false, true}) {
      Trial trial;
      trial.step(ops::LayerNorm{.rms = rms}, {trial.input({2, 7, columns}), trial.constant({columns}),
                                              rms ? kNoValue : trial.constant({columns})});
      trial.check(lower_layer_norm, "normalize");
    }
  }
}

TEST_CASE("group normalization in either layout") {
  for (const ops::Layout layout : kLayouts) {
    for (const int64_t groups : {0, 1, 7}) {
      Trial trial;
      trial.step(ops::GroupNorm{.groups = groups, .layout = layout},
                 {trial.input(image(layout, 21, 45, 67), 0.5F), trial.constant({21}), trial.constant({21})});
      trial.check(lower_group_norm, "group normalize");
    }
  }
}

TEST_CASE("local response normalization in either layout") {
  for (const ops::Layout layout : kLayouts) {
    for (const int64_t size : {1, 4, 5, 41}) {
      Trial trial;
      trial.step(ops::Lrn{.size = size, .alpha = 2, .layout = layout},
                 {trial.input(image(layout, 19, 15, 17))});
      trial.check(lower_lrn, "window sums");
    }
  }
}

TEST_CASE("grid sampling") {
  using Mode = ops::GridSample::Mode;
  for (const Mode mode : {Mode::kNearest, Mode::kLinear, Mode::kCubic}) {
    Trial trial;
    trial.step(ops::GridSample{.mode = mode},
               {trial.input({2, 70, 9, 11}), trial.input({2, 13, 10, 2}, -1.5F)});
    trial.check(lower_grid_sample, "blend");
  }
}

}  // namespace
}  // namespace onnxplan::cpu::test
