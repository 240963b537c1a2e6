#include "kernels/gemm/winograd.h"

#include "kernels/entry_points.h"
#include "kernels/gemm/tile.h"
#include "kernels/gemm/winograd_transforms.h"
#include "kernels/simd/activation.h"

namespace onnxplan::kernels::ONNXPLAN_ISA {
namespace {

constexpr size_t kTileSide = Winograd::kTileSide;

// Inputs whose weights are transformed at a time. One row of points should fit the first-level cache.
constexpr size_t kDepthStep = 1024 / kTileColumns;

// The three parts of the scratch. Each pitch has a cache line to spare, or all points would share a cache
// set.
struct Layout {
  size_t input_pitch;  // Inputs, [points][tiles][inputs].
  size_t input_point;
  size_t sum_point;  // One strip's sums, [points][tiles][kTileColumns].
  size_t sums;
  size_t weights;  // One row of points' weights, [kSide][panels][kDepthStep][kPanelWidth].
  size_t end;
};
constexpr size_t kWeightPanel = kDepthStep * kPanelWidth;
constexpr size_t kWeightPoint = kDepthStep * kTileColumns + kPanelWidth;

Layout layout_for(size_t tiles, size_t inputs) {
  Layout layout{};
  layout.input_pitch = (divide_up(inputs, kPanelWidth) | 1U) * kPanelWidth;
  layout.input_point = (tiles | 1U) * layout.input_pitch;
  layout.sum_point = tiles * kTileColumns + kPanelWidth;
  layout.sums = Winograd::kPoints * layout.input_point;
  layout.weights = layout.sums + Winograd::kPoints * layout.sum_point;
  layout.end = layout.weights + kSide * kWeightPoint;
  return layout;
}

// A tile's first output pixel.
struct Corner {
  size_t image;
  size_t y;
  size_t x;
};

Corner corner_of(const Winograd& job, size_t tile) {
  const size_t across = divide_up(job.width.output, kTileSide);
  const size_t down = divide_up(job.height.output, kTileSide);
  return {tile / across / down, tile / across % down * kTileSide, tile % across * kTileSide};
}

void transform_input_tile(const Winograd& job, Corner corner, float* to, size_t point_pitch) {
  const float* pixels[kSide][kSide];
  for (size_t i = 0; i < kSide; ++i) {
    // A position before the image wraps round, and so fails the same test as one after it.
    const size_t y = corner.y + i - job.height.pad;
    for (size_t j = 0; j < kSide; ++j) {
      const size_t x = corner.x + j - job.width.pad;
      const size_t pixel = (corner.image * job.height.input + y) * job.width.input + x;
      pixels[i][j] =
          y < job.height.input && x < job.width.input ? job.in.data + pixel * job.in.pitch : job.zeros;
    }
  }
  for_each_vector(job.inputs, [&](size_t channel, auto lanes) {
    Vector across[kSide][kSide];
    Vector line[kSide];
    for (size_t i = 0; i < kSide; ++i) {
      ONNXPLAN_UNROLL
      for (size_t j = 0; j < kSide; ++j) line[j] = load(pixels[i][j] + channel, lanes);
      transform_input(line, across[i]);
    }
    for (size_t j = 0; j < kSide; ++j) {
      Vector points[kSide];
      ONNXPLAN_UNROLL
      for (size_t i = 0; i < kSide; ++i) line[i] = across[i][j];
      transform_input(line, points);
      ONNXPLAN_UNROLL
      for (size_t i = 0; i < kSide; ++i) store(to + (i * kSide + j) * point_pitch + channel, points[i]);
    }
  });
}

// Transforms `count` floats from each of a panel's nine taps into row `row` of the points.
void transform_weight_row(size_t row, const float* from, size_t tap_pitch, size_t count, float* to) {
  const auto transform = [&](auto column_of) ONNXPLAN_INLINE {
    for (size_t index = 0; index < count; index += kLanes) {
      const Vector line[3] = {column_of(from + index), column_of(from + index + tap_pitch),
                              column_of(from + index + 2 * tap_pitch)};
      Vector points[kSide];
      transform_weights(line, points);
      ONNXPLAN_UNROLL
      for (size_t j = 0; j < kSide; ++j) store(to + j * kWeightPoint + index, points[j]);
    }
  };
  if (row == 0 || row == kSide - 1) {
    const size_t offset = row == 0 ? 0 : 6 * tap_pitch;
    transform([&](const float* top) { return load(top + offset); });
  } else {
    const Vector point = splat(kPointAt[row]);
    transform([&](const float* top) {
      return mul_add(mul_add(load(top + 6 * tap_pitch), point, load(top + 3 * tap_pitch)), point, load(top));
    });
  }
}

void multiply_points(const Winograd& job, const Layout& layout, size_t column, size_t columns) {
  const size_t tap_pitch = job.inputs * kPanelWidth;
  const float* panels = job.panels + column / kPanelWidth * 9 * tap_pitch;
  float* weights = job.scratch + layout.weights;
  Strip strip{.columns = divide_up(columns, kLanes) * kLanes, .panel_pitch = kWeightPanel};
  for (size_t input = 0; input < job.inputs; input += kDepthStep) {
    strip.depth = smaller(kDepthStep, job.inputs - input);
    for (size_t row = 0; row < kSide; ++row) {
      for (size_t panel = 0; panel * kPanelWidth < columns; ++panel) {
        transform_weight_row(row, panels + panel * 9 * tap_pitch + input * kPanelWidth, tap_pitch,
                             strip.depth * kPanelWidth, weights + panel * kWeightPanel);
      }
      for (size_t j = 0; j < kSide; ++j) {
        const size_t point = row * kSide + j;
        strip.lhs = {job.scratch + point * layout.input_point + input, layout.input_pitch};
        strip.panels = weights + j * kWeightPoint;
        strip.out = {job.scratch + layout.sums + point * layout.sum_point, kTileColumns};
        if (input != 0) strip.start = {strip.out.data, kTileColumns};
        multiply_strip(strip, 0, job.tiles);
      }
    }
  }
}

void transform_output_tile(const Winograd& job, Corner corner, Source sums, size_t column, size_t columns) {
  const size_t rows = smaller(kTileSide, job.height.output - corner.y);
  const size_t width = smaller(kTileSide, job.width.output - corner.x);
  const size_t first = (corner.image * job.height.output + corner.y) * job.width.output + corner.x;
  const size_t image_width = job.width.output;
  const Epilogue epilogue = job.epilogue;
  const Destination out{job.out.data + column, job.out.pitch};
  const Clamp limits = clamp_for(epilogue.activation);
  for_each_vector(columns, [&](size_t channel, auto lanes) {
    Vector down[kSide][kTileSide];
    Vector line[kSide];
    for (size_t j = 0; j < kSide; ++j) {
      ONNXPLAN_UNROLL
      for (size_t i = 0; i < kSide; ++i) line[i] = load(sums.data + (i * kSide + j) * sums.pitch + channel);
      transform_output(line, down[j]);
    }
    const Vector bias = epilogue.bias != nullptr ? load(epilogue.bias + column + channel, lanes) : Vector{};
    for (size_t y = 0; y < rows; ++y) {
      Vector pixels[kTileSide];
      ONNXPLAN_UNROLL
      for (size_t j = 0; j < kSide; ++j) line[j] = down[j][y];
      transform_output(line, pixels);
      ONNXPLAN_UNROLL
      for (size_t x = 0; x < kTileSide; ++x) {
        if (x >= width) break;
        const size_t pixel = first + y * image_width + x;
        Vector value = pixels[x] + bias;
        if (epilogue.residual.data != nullptr) {
          value += load(epilogue.residual.data + pixel * epilogue.residual.pitch + column + channel, lanes);
        }
        store(out.data + pixel * out.pitch + channel, clamp(value, limits.low, limits.high), lanes);
      }
    }
  });
  for (size_t y = 0; limits.needs_second_pass && y < rows; ++y) {
    float* line = out.data + (first + y * image_width) * out.pitch;
    unary(epilogue.activation, {width, columns}, {line, out.pitch}, {line, out.pitch});
  }
}

}  // namespace

size_t winograd_scratch(size_t tiles, size_t inputs) { return layout_for(tiles, inputs).end; }

void winograd(const Winograd& job) {
  const Layout layout = layout_for(job.tiles, job.inputs);
  for (size_t tile = 0; tile < job.tiles; ++tile) {
    transform_input_tile(job, corner_of(job, job.first_tile + tile), job.scratch + tile * layout.input_pitch,
                         layout.input_point);
  }
  for (size_t column = 0; column < job.columns; column += kTileColumns) {
    const size_t columns = smaller(kTileColumns, job.columns - column);
    multiply_points(job, layout, column, columns);
    for (size_t tile = 0; tile < job.tiles; ++tile) {
      const Source sums{job.scratch + layout.sums + tile * kTileColumns, layout.sum_point};
      transform_output_tile(job, corner_of(job, job.first_tile + tile), sums, column, columns);
    }
  }
}

}  // namespace onnxplan::kernels::ONNXPLAN_ISA
