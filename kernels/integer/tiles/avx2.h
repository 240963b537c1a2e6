#pragma once

// AVX2's own product of bytes saturates, so unless the inputs are small this tile multiplies words. plain.h
// documents each name.

#include "kernels/integer/tiles/avx2_pairs.h"
#include "kernels/integer/tiles/words.h"

namespace onnxplan::kernels::ONNXPLAN_ISA {

inline constexpr size_t kMostTilePanels = 1;
constexpr size_t tile_rows(size_t /*panels*/) { return kMostWordRows; }

inline size_t prepared_size(size_t depth) { return divide_up(depth, kWordLanes) * sizeof(Words); }
inline size_t strip_scratch(size_t depth) { return divide_up(depth, kQuad) * kQuadVectors * sizeof(Words); }

inline void widen_rows(Extent extent, ByteSource in, ByteDestination out) {
  const size_t length = divide_up(extent.columns, kQuad) * kQuad;
  for (size_t row = 0; row < extent.rows; ++row) {
    const uint8_t* from = in.data + row * in.pitch;
    uint8_t* to = out.data + row * out.pitch;
    if (length < kWordLanes) {
      for (size_t index = 0; index < length; index += kQuad) {
        const Ints quad = splat_int(read<int32_t>(from + index));
        const Words words = widen_inputs(reinterpret_cast<const uint8_t*>(&quad), Bytes{});
        __builtin_memcpy(to + 2 * index, &words, 2 * kQuad);
      }
      continue;
    }
    // The last vector overlaps its neighbour.
    const size_t last = length - kWordLanes;
    for (size_t index = 0; index < last; index += kWordLanes)
      write(to + 2 * index, widen_inputs(from + index, Bytes{}));
    write(to + 2 * last, widen_inputs(from + last, Bytes{}));
  }
}

// The scratch gets either the lists of avx2_pairs.h, or the rows as words.
inline ByteSource prepare_rows(const ByteProduct& job, uint8_t* scratch) {
  const Extent extent{job.extent.rows, job.depth};
  const ByteDestination out{scratch, prepared_size(job.depth)};
  if (job.expects_small_inputs && list_large_quads(extent, job.in, out)) return job.in;
  widen_rows(extent, job.in, out);
  return {out.data, out.pitch};
}

// A strip's first tile widens the weights, and keeps them for the others.
template <size_t Rows, size_t Vectors>
ONNXPLAN_INLINE inline void add_products(Ints (&sums)[Rows][Vectors], TileOperands at) {
  const bool are_words = at.in.data == at.prepared;
  if (!are_words) return add_byte_pairs(sums, at, prepared_size(at.quads * kQuad));
  const auto add_all = [&](auto weight_vector) ONNXPLAN_INLINE {
    for (auto* kept = reinterpret_cast<Words*>(at.strip_scratch); at.quads != 0;
         at.advance(1, sizeof(int16_t)), kept = opaque(kept + kQuadVectors)) {
      add_word_quad(sums, reinterpret_cast<const int16_t*>(at.in.data), at.in.pitch / sizeof(int16_t),
                    [&](size_t index) ONNXPLAN_INLINE { return weight_vector(kept, index); });
    }
  };
  if (at.is_first_tile) {
    add_all([&](Words* kept, size_t index)
                ONNXPLAN_INLINE { return kept[index] = widen_weights(at.weights, index); });
  } else {
    add_all([](const Words* kept, size_t index) ONNXPLAN_INLINE { return kept[index]; });
  }
}

}  // namespace onnxplan::kernels::ONNXPLAN_ISA
