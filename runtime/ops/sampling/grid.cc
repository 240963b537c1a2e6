#include "runtime/ops/sampling/grid.h"

#include <algorithm>
#include <cmath>

#include "runtime/ops/movement/lists.h"
#include "runtime/tensor/strides.h"

namespace onnxplan::ops {
namespace {

// The pixel that stands in for one beyond the edge.
int64_t padded_index(const GridSample& op, int64_t index, int64_t length) {
  if (op.padding == GridSample::Padding::kZeros || (index >= 0 && index < length)) return index;
  if (op.padding == GridSample::Padding::kBorder || length == 1)
    return std::clamp<int64_t>(index, 0, length - 1);
  // The mirror lies on the outermost pixel's centre, or else on its edge.
  const int64_t period = op.align_corners ? 2 * length - 2 : 2 * length;
  const int64_t phase = (index % period + period) % period;
  return phase < length ? phase : period - phase - (op.align_corners ? 0 : 1);
}

// In float, whose rounding decides ties between nearest pixels in the frameworks too.
double pixel_coordinate(const GridSample& op, float normalized, float length) {
  constexpr float kFarAway = 0x1p40F;
  const float coordinate =
      op.align_corners ? (normalized + 1) / 2 * (length - 1) : ((normalized + 1) * length - 1) / 2;
  return coordinate > -kFarAway ? std::min(coordinate, kFarAway) : -kFarAway;
}

}  // namespace

void GridSample::attributes(Fields& field) {
  field.choice("mode", mode, {"linear", "nearest", "cubic"});
  field.choice("padding_mode", padding, {"zeros", "border", "reflection"});
  field.flag("align_corners", align_corners);
}

void GridSample::infer(Operands in, Results out) const {
  require_float(in[1], "the grid");
  require_sampled_image(in[0]);
  require_rank(in[1], in[0].rank(), "the grid");
  ImageAxes image(in[0].dims(), Layout::kChannelsFirst);
  const ImageAxes grid(in[1].dims(), Layout::kChannelsLast);
  require(!differ(grid.channels, std::ssize(image.spatial)),
          "the grid has {} coordinates a point, expected {}", grid.channels, image.spatial.size());
  require(element_count(image.spatial) != 0, "the input is {}, which has no pixel to sample", in[0].type());
  image.batch = unify(image.batch, grid.batch, "the batch sizes of the input and the grid");
  image.spatial = grid.spatial;
  out[0].shape = image.in_order(Layout::kChannelsFirst);
}

void GridSample::locate(const float* point, const Extents& spatial, Stencil& stencil) const {
  const size_t count = mode == Mode::kNearest ? 1 : mode == Mode::kLinear ? 2 : 4;
  stencil.reset();
  for (size_t axis = 0; axis < spatial.size(); ++axis) {
    const int64_t length = spatial[axis];
    const double coordinate =
        pixel_coordinate(*this, point[spatial.size() - 1 - axis], static_cast<float>(length));
    auto index =
        static_cast<int64_t>(mode == Mode::kNearest ? std::nearbyint(coordinate) : std::floor(coordinate));
    if (mode == Mode::kCubic) --index;
    std::array<Tap, Stencil::kMaxTapsPerAxis> taps;
    for (size_t at = 0; at < count; ++at, ++index) {
      const double distance = static_cast<double>(index) - coordinate;
      taps[at] = {padded_index(*this, index, length), 1};
      if (mode == Mode::kLinear) taps[at].weight = linear_weight(distance);
      if (mode == Mode::kCubic) taps[at].weight = cubic_weight(distance, -0.75);
    }
    stencil.add_axis(length, std::span(taps).first(count));
  }
}

void GridSample::run(Inputs in, Outputs out, Scratch& scratch) const {
  const Extents spatial = ImageAxes(in[0].extents, Layout::kChannelsFirst).spatial;
  const WideImage x(in[0].extents, Layout::kChannelsFirst, scratch);
  const WideImage y(out[0].extents, Layout::kChannelsFirst, scratch);
  const std::span<float> grid = scratch.take<float>(y.pixels() * spatial.size());
  Stencil stencil;
  for (int64_t image = 0; image < out[0].extents[0]; ++image) {
    x.load(in[0], image);
    in[1].read(image * grid.size(), grid);
    for (int64_t pixel = 0; pixel < y.pixels(); ++pixel) {
      locate(&grid[pixel * spatial.size()], spatial, stencil);
      for (int64_t channel = 0; channel < y.channels(); ++channel)
        y.at(channel, pixel) = stencil.read(x, channel);
    }
    y.store(out[0], image);
  }
}

void AffineGrid::attributes(Fields& field) { field.flag("align_corners", align_corners); }

void AffineGrid::infer(Operands in, Results out) const {
  require_float(in[0], "theta");
  const Shape size = listed_shape(in[1], "size");
  require(size.size() == 4 || size.size() == 5, "size has {} entries, expected 4 or 5", size.size());
  ImageAxes image(size, Layout::kChannelsFirst);
  require_rank(in[0], 3, "theta");
  const Shape& theta = in[0].dims();
  const int64_t axes = std::ssize(image.spatial);
  require(!differ(theta[1], axes) && !differ(theta[2], axes + 1), "theta is {}, expected [N, {}, {}]",
          in[0].type(), axes, axes + 1);
  image.batch = unify(theta[0], image.batch, "the batch sizes of theta and size");
  image.channels = axes;
  out[0].shape = image.in_order(Layout::kChannelsLast);
}

void AffineGrid::run(Inputs in, Outputs out, Scratch& scratch) const {
  const Extents spatial = ImageAxes(out[0].extents, Layout::kChannelsLast).spatial;
  const WideImage grid(out[0].extents, Layout::kChannelsLast, scratch);
  const size_t axes = spatial.size();
  const std::span<double> matrix = scratch.take<double>(axes * (axes + 1));
  const auto normalized = [&](const Index& index, size_t axis) {
    const auto length = static_cast<double>(spatial[axis]);
    const auto at = static_cast<double>(index[axis]);
    return align_corners ? 2 * at / std::max(length - 1, 1.0) - 1 : (2 * at + 1) / length - 1;
  };
  for (int64_t image = 0; image < out[0].extents[0]; ++image) {
    in[0].read(image * matrix.size(), matrix);
    double* next = grid.values().data();
    for_each_index(spatial, [&](const Index& index) {
      for (size_t row = 0; row < axes; ++row) {
        const double* factors = &matrix[row * (axes + 1)];
        double sum = factors[axes];
        for (size_t column = 0; column < axes; ++column)
          sum += factors[column] * normalized(index, axes - 1 - column);
        *next++ = sum;
      }
    });
    grid.store(out[0], image);
  }
}

}  // namespace onnxplan::ops
