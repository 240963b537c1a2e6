#pragma once

// The square tiles of output pixels that Winograd's convolutions work on. They are numbered across, then
// down, then through the batch.

#include "kernels/simd/vector.h"
#include "kernels/window/window.h"

namespace onnxplan::kernels::ONNXPLAN_ISA {

// A tile's first output pixel.
struct TileCorner {
  size_t image;
  size_t y;
  size_t x;
};

// Calls visit(index, corner) for `count` tiles from job.first_tile on.
template <class Job>
ONNXPLAN_INLINE inline void for_each_tile(const Job& job, size_t count, auto visit) {
  constexpr size_t kSide = Job::kTileSide;
  const size_t across = divide_up(job.width.output, kSide);
  const size_t down = divide_up(job.height.output, kSide);
  const size_t line = job.first_tile / across;
  TileCorner corner{line / down, line % down * kSide, job.first_tile % across * kSide};
  for (size_t index = 0; index < count; ++index) {
    visit(index, corner);
    corner.x += kSide;
    if (corner.x >= job.width.output) corner = {corner.image, corner.y + kSide, 0};
    if (corner.y >= job.height.output) corner = {corner.image + 1, 0, 0};
  }
}

// The input pixels under a tile of a 3x3 convolution, row by row.
template <class Job, class Rows, class T, size_t Points>
ONNXPLAN_INLINE inline void find_tile_inputs(const Job& job, TileCorner corner, Rows in, const T* padding,
                                             const T* (&pixels)[Points]) {
  constexpr size_t kSide = Job::kTileSide + 2;
  ONNXPLAN_UNROLL
  for (size_t i = 0; i < kSide; ++i) {
    // A position before the image wraps round, and so fails the same test as one after it.
    const size_t y = corner.y + i - job.height.pad;
    const size_t line = (corner.image * job.height.input + y) * job.width.input;
    const size_t width = y < job.height.input ? job.width.input : 0;
    ONNXPLAN_UNROLL
    for (size_t j = 0; j < kSide; ++j) {
      const size_t x = corner.x + j - job.width.pad;
      pixels[i * kSide + j] = x < width ? in.data + (line + x) * in.pitch : padding;
    }
  }
}

}  // namespace onnxplan::kernels::ONNXPLAN_ISA
