#include "kernels/gemm/winograd.h"

#include "kernels/entry_points.h"
#include "kernels/gemm/winograd_products.h"
#include "kernels/gemm/winograd_transforms.h"
#include "kernels/simd/activation.h"

namespace onnxplan::kernels::ONNXPLAN_ISA {
namespace {

constexpr size_t kTileSide = Winograd::kTileSide;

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

void transform_input_tile(const Winograd& job, Corner corner, const WinogradLayout& layout, float* to) {
  const size_t point_pitch = layout.input_point;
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
    float* first = to + channel / kPanelWidth * layout.input_block + channel % kPanelWidth;
    for (size_t j = 0; j < kSide; ++j) {
      Vector points[kSide];
      ONNXPLAN_UNROLL
      for (size_t i = 0; i < kSide; ++i) line[i] = across[i][j];
      transform_input(line, points);
      ONNXPLAN_UNROLL
      for (size_t i = 0; i < kSide; ++i) store(first + (i * kSide + j) * point_pitch, points[i]);
    }
  });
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

void winograd(const Winograd& job) {
  const WinogradLayout layout = winograd_layout(job.tiles, job.inputs);
  for (size_t tile = 0; tile < job.tiles; ++tile) {
    transform_input_tile(job, corner_of(job, job.first_tile + tile), layout,
                         job.scratch + layout.input_of(tile));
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
