// Depthwise convolution with the common windows, a block of neighbouring pixels at a time.

#include "kernels/entry_points.h"
#include "kernels/panels.h"
#include "kernels/simd/activation.h"

namespace onnxplan::kernels::ONNXPLAN_ISA {
namespace {

// Seven sums and a row of seven weights still fit sixteen registers. The narrow block ends a row.
constexpr size_t kWideBlock = 7;
constexpr size_t kNarrowBlock = 4;

// One output row, with the rows of taps that fall inside the image.
struct Row {
  const float* in;
  const float* weights;
  size_t tap_rows;
  float* out;
  Clamp limits;
};

// The input columns under a block. Only the outer Taps / 2 on each side can be padding: those have a pointer
// and a row step of their own, which keeps branches out of the arithmetic.
template <size_t Taps, size_t Span>
struct Columns {
  static constexpr size_t kReach = Taps / 2;
  static constexpr bool is_edge(size_t column) { return column < kReach || column >= Span - kReach; }

  const float* edge[Span];
  size_t edge_step[Span];
  const float* inner;

  ONNXPLAN_INLINE Columns(const DepthwiseRows& job, const float* line, size_t first_x)
      : inner(line + (first_x + kReach) * job.in.pitch) {
    ONNXPLAN_UNROLL
    for (size_t column = 0; column < Span; ++column) {
      const bool inside = first_x + column < job.width.input;
      edge[column] = inside ? line + (first_x + column) * job.in.pitch : job.zeros;
      edge_step[column] = inside ? job.width.input * job.in.pitch : 0;
    }
  }
};

template <size_t Taps, size_t Stride, size_t Width>
[[gnu::noinline]] void convolve_block(const DepthwiseRows& job, const Row& row, size_t x) {
  constexpr size_t kSpan = (Width - 1) * Stride + Taps;
  const Columns<Taps, kSpan> columns(job, row.in, x * Stride - job.width.pad);
  const size_t pitch = job.in.pitch;
  const size_t row_step = job.width.input * pitch;
  const size_t out_pitch = job.out.pitch;
  const size_t channels = job.channels;
  const size_t tap_rows = row.tap_rows;
  const float* bias = job.bias != nullptr ? job.bias : job.zeros;
  const float* panels = row.weights;
  float* out = row.out + x * out_pitch;
  const Vector low = splat(row.limits.low);
  const Vector high = splat(row.limits.high);

  for_each_vector(channels, [&](size_t channel, auto lanes) ONNXPLAN_INLINE {
    Vector sums[Width];
    ONNXPLAN_UNROLL
    for (Vector& sum : sums) sum = load(bias + channel, lanes);
    const float* panel = panels + channel / kPanelWidth * Taps * Taps * kPanelWidth + channel % kPanelWidth;
    for (size_t y = 0; y < tap_rows; ++y, panel += Taps * kPanelWidth) {
      Vector weights[Taps];
      ONNXPLAN_UNROLL
      for (size_t tap = 0; tap < Taps; ++tap) weights[tap] = load(panel + tap * kPanelWidth);
      const float* inner = columns.inner + y * row_step + channel;
      ONNXPLAN_UNROLL
      for (size_t column = 0; column < kSpan; ++column) {
        const Vector value =
            load(columns.is_edge(column) ? columns.edge[column] + y * columns.edge_step[column] + channel
                                         : inner + (column - columns.kReach) * pitch,
                 lanes);
        ONNXPLAN_UNROLL
        for (size_t pixel = 0; pixel < Width; ++pixel) {
          const size_t tap = column - pixel * Stride;
          if (tap < Taps) sums[pixel] = mul_add(value, weights[tap], sums[pixel]);
        }
      }
    }
    ONNXPLAN_UNROLL
    for (size_t pixel = 0; pixel < Width; ++pixel) {
      store(out + pixel * out_pitch + channel, clamp(sums[pixel], low, high), lanes);
    }
  });
}

// The last block moves back to end with the row, and computes a few pixels again.
template <size_t Taps, size_t Stride>
void convolve_row(const DepthwiseRows& job, const Row& row) {
  const size_t width = job.width.output;
  for (size_t x = 0; x < width;) {
    if (width - x > kNarrowBlock && width >= kWideBlock) {
      convolve_block<Taps, Stride, kWideBlock>(job, row, smaller(x, width - kWideBlock));
      x += kWideBlock;
    } else {
      convolve_block<Taps, Stride, kNarrowBlock>(job, row, smaller(x, width - kNarrowBlock));
      x += kNarrowBlock;
    }
  }
}

using RowKernel = void (*)(const DepthwiseRows&, const Row&);

RowKernel row_kernel(const WindowAxis& width) {
  if (width.taps == 3 && width.stride == 1) return convolve_row<3, 1>;
  if (width.taps == 3 && width.stride == 2) return convolve_row<3, 2>;
  if (width.taps == 5 && width.stride == 1) return convolve_row<5, 1>;
  if (width.taps == 5 && width.stride == 2) return convolve_row<5, 2>;
  if (width.taps == 7 && width.stride == 1) return convolve_row<7, 1>;
  return nullptr;
}

}  // namespace

bool fits_depthwise_rows(const WindowAxis& height, const WindowAxis& width) {
  const size_t reach = width.taps / 2;
  return row_kernel(width) != nullptr && height.taps == width.taps && height.dilation == 1 &&
         width.dilation == 1 && width.output >= kNarrowBlock && width.pad <= reach &&
         (width.output - 1) * width.stride + width.taps <= width.pad + width.input + reach;
}

void depthwise_rows(const DepthwiseRows& job) {
  const RowKernel kernel = row_kernel(job.width);
  const WindowAxis& height = job.height;
  Row row{.in = job.in.data,
          .weights = job.panels,
          .tap_rows = 0,
          .out = job.out.data,
          .limits = clamp_for(job.activation)};
  for (size_t y = job.first_row; y < job.first_row + job.rows; ++y) {
    // These count from the top of the padding.
    const size_t top = y * height.stride;
    const size_t begin = larger(top, height.pad);
    const size_t end = smaller(top + height.taps, height.pad + height.input);
    row.tap_rows = end > begin ? end - begin : 0;
    if (row.tap_rows != 0) {
      row.in = job.in.data + (begin - height.pad - job.first_input_row) * job.width.input * job.in.pitch;
      row.weights = job.panels + (begin - top) * job.width.taps * kPanelWidth;
    }
    kernel(job, row);
    if (row.limits.needs_second_pass) {
      unary(job.activation, {job.width.output, job.channels}, {row.out, job.out.pitch},
            {row.out, job.out.pitch});
    }
    row.out += job.width.output * job.out.pitch;
  }
}

}  // namespace onnxplan::kernels::ONNXPLAN_ISA
