// Stages the rows of a byte product.

#include "kernels/integer/entry_points.h"
#include "kernels/integer/simd/bytes.h"

namespace onnxplan::kernels::ONNXPLAN_ISA {
namespace {

template <size_t Size>
struct Piece {
  // NOLINTNEXTLINE(modernize-use-using): GCC drops a dependent size from an alias.
  typedef uint8_t Type __attribute__((vector_size(Size)));
};

// Covers each row with the widest pieces that fit. The last one overlaps its neighbour, so there is no tail.
// With `Fills`, every byte becomes `flip`.
template <bool Fills, size_t Size = kByteLanes>
ONNXPLAN_INLINE inline void move_rows(Extent extent, ByteSource in, uint8_t flip, ByteDestination out) {
  if constexpr (Size > 1) {
    if (extent.columns < Size) return move_rows<Fills, Size / 2>(extent, in, flip, out);
  }
  using Type = typename Piece<Size>::Type;
  const Type flips = Type{} + flip;
  const size_t last = extent.columns - Size;
  const auto move = [&](size_t row, size_t index) ONNXPLAN_INLINE {
    write(out.data + row * out.pitch + index,
          Fills ? flips : read<Type>(in.data + row * in.pitch + index) ^ flips);
  };
  if (Size < kByteLanes || extent.columns <= 2 * Size) {
    for (size_t row = 0; row < extent.rows; ++row) {
      move(row, 0);
      move(row, last);
    }
    return;
  }
  constexpr size_t kRun = Size == 16 ? 4 : 1;  // Narrow vectors go a cache line at a time.
  for (size_t row = 0; row < extent.rows; ++row) {
    size_t index = 0;
    for (; !Fills && kRun > 1 && index + kRun * Size <= extent.columns; index += kRun * Size) {
      Type run[kRun];
      ONNXPLAN_UNROLL
      for (size_t piece = 0; piece < kRun; ++piece)
        run[piece] = read<Type>(in.data + row * in.pitch + index + piece * Size);
      ONNXPLAN_UNROLL
      for (Type& piece : run) piece ^= flips;
      ONNXPLAN_UNROLL
      for (size_t piece = 0; piece < kRun; ++piece)
        write(out.data + row * out.pitch + index + piece * Size, run[piece]);
    }
    for (; index < last; index += Size) move(row, index);
    move(row, last);
  }
}

void fill_rows(Extent extent, uint8_t value, ByteDestination out) {
  if (extent.rows != 0) move_rows<true>(extent, {}, value, out);
}

// The input that a tap reads. One before the image wraps round, and so compares like one after it.
size_t position(const WindowAxis& axis, size_t output, size_t tap) {
  return output * axis.stride + tap * axis.dilation - axis.pad;
}

// Output pixels of one line, and the input line under one row of their taps.
struct Run {
  const uint8_t* line;
  size_t x;
  size_t count;
  uint8_t* out;
};

void gather_tap(const BytePatches& job, const Run& run, size_t tap) {
  const WindowAxis& width = job.window.width;
  size_t begin = 0;
  while (begin < run.count && position(width, run.x + begin, tap) >= width.input) ++begin;
  size_t end = run.count;
  while (end > begin && position(width, run.x + end - 1, tap) >= width.input) --end;

  const auto from = [&](size_t pixel) {
    return ByteDestination{run.out + pixel * job.out.pitch + tap * job.inputs, job.out.pitch};
  };
  fill_rows({begin, job.inputs}, job.padding ^ job.flip, from(0));
  fill_rows({run.count - end, job.inputs}, job.padding ^ job.flip, from(end));
  if (begin == end) return;
  const uint8_t* first = run.line + position(width, run.x + begin, tap) * job.in.pitch;
  copy_bytes({end - begin, job.inputs}, {first, width.stride * job.in.pitch}, job.flip, from(begin));
}

// Where neighbouring taps read neighbouring bytes, a pixel's whole row of taps is one copy.
void gather_joined_taps(const BytePatches& job, const Run& run) {
  const WindowAxis& width = job.window.width;
  const size_t length = width.taps * job.inputs;
  const auto is_inside = [&](size_t pixel) {
    return position(width, run.x + pixel, 0) < width.input &&
           position(width, run.x + pixel, width.taps - 1) < width.input;
  };
  const auto gather_edge = [&](size_t pixel) {
    uint8_t* out = run.out + pixel * job.out.pitch;
    fill_rows({1, length}, job.padding ^ job.flip, {out, 0});
    const size_t x = position(width, run.x + pixel, 0);
    const size_t skipped = x < width.input ? 0 : 0 - x;
    if (skipped >= width.taps) return;
    const size_t taps = smaller(width.taps - skipped, width.input - (x + skipped));
    copy_bytes({1, taps * job.inputs}, {run.line + (x + skipped) * job.inputs, 0}, job.flip,
               {out + skipped * job.inputs, 0});
  };
  size_t begin = 0;
  while (begin < run.count && !is_inside(begin)) gather_edge(begin++);
  size_t end = run.count;
  while (end > begin && !is_inside(end - 1)) gather_edge(--end);
  if (begin == end) return;
  copy_bytes({end - begin, length},
             {run.line + position(width, run.x + begin, 0) * job.inputs, width.stride * job.inputs}, job.flip,
             {run.out + begin * job.out.pitch, job.out.pitch});
}

}  // namespace

void copy_bytes(Extent extent, ByteSource in, uint8_t flip, ByteDestination out) {
  if (in.pitch == extent.columns && out.pitch == extent.columns) extent = {1, extent.rows * extent.columns};
  move_rows<false>(extent, in, flip, out);
}

void gather_patches(const BytePatches& job) {
  const auto& [depth, height, width] = job.window;
  const bool taps_are_joined = width.dilation == 1 && job.in.pitch == job.inputs;
  const size_t length = width.taps * job.inputs;
  size_t line = job.first_pixel / width.output;
  Run run{.x = job.first_pixel % width.output};
  for (size_t done = 0; done < job.pixels; done += run.count, ++line, run.x = 0) {
    run.count = smaller(width.output - run.x, job.pixels - done);
    run.out = job.out.data + done * job.out.pitch;
    const size_t plane = line / height.output;
    for (size_t tap_z = 0; tap_z < depth.taps; ++tap_z) {
      const size_t z = position(depth, plane % depth.output, tap_z);
      const size_t first_line = (plane / depth.output * depth.input + z) * height.input;
      const size_t top = position(height, line % height.output, 0);
      for (size_t tap_y = 0; tap_y < height.taps; ++tap_y, run.out += length) {
        const size_t y = top + tap_y * height.dilation;
        if (z >= depth.input || y >= height.input) {
          fill_rows({run.count, length}, job.padding ^ job.flip, {run.out, job.out.pitch});
          continue;
        }
        run.line = job.in.data + (first_line + y) * width.input * job.in.pitch;
        if (taps_are_joined) {
          gather_joined_taps(job, run);
        } else {
          for (size_t tap = 0; tap < width.taps; ++tap) gather_tap(job, run, tap);
        }
      }
    }
  }
}

}  // namespace onnxplan::kernels::ONNXPLAN_ISA
