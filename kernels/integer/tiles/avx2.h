#pragma once

// AVX2's own product of bytes saturates, so this tile multiplies words. plain.h documents each name.

#include "kernels/integer/tiles/operands.h"

namespace onnxplan::kernels::ONNXPLAN_ISA {

inline constexpr size_t kMostTilePanels = 1;
constexpr size_t tile_rows(size_t /*panels*/) { return 6; }

inline size_t prepared_size(size_t depth) { return 2 * divide_up(depth, kByteLanes) * kByteLanes; }

// Each quad becomes four words, its even inputs first.
inline ByteSource prepare_rows(Extent extent, ByteSource in, uint8_t* scratch) {
  const ByteDestination out{scratch, prepared_size(extent.columns)};
  for (size_t row = 0; row < extent.rows; ++row) {
    for_each_byte_vector(extent.columns, [&](size_t index, auto lanes) ONNXPLAN_INLINE {
      const auto x = as<UnsignedWords>(load(in.data + row * in.pitch + index, lanes));
      const auto even = as<Ints>(x & 0xff);
      const auto odd = as<Ints>(x >> 8);
      uint8_t* to = out.data + row * out.pitch + 2 * index;
      write(to, __builtin_shufflevector(even, odd, 0, 8, 1, 9, 2, 10, 3, 11));
      write(to + kByteLanes, __builtin_shufflevector(even, odd, 4, 12, 5, 13, 6, 14, 7, 15));
    });
  }
  return {out.data, out.pitch};
}

template <size_t Rows, size_t Vectors>
ONNXPLAN_INLINE inline void add_products(Ints (&sums)[Rows][Vectors], TileOperands at) {
  for (; at.quads != 0; at.advance(1, sizeof(int16_t))) {
    ONNXPLAN_UNROLL
    for (size_t parity = 0; parity < 2; ++parity) {
      Words weights[Vectors];
      ONNXPLAN_UNROLL
      for (size_t vector = 0; vector < Vectors; ++vector) {
        weights[vector] =
            as<Words>(as<UnsignedWords>(at.weight_vector(vector)) << (parity == 0 ? 8 : 0)) >> 8;
      }
      ONNXPLAN_UNROLL
      for (size_t row = 0; row < Rows; ++row) {
        const auto inputs = as<Words>(splat_int(at.inputs<int32_t>(row, parity * kQuad)));
        ONNXPLAN_UNROLL
        for (size_t vector = 0; vector < Vectors; ++vector) {
          // Left free, the compiler regroups the additions and runs out of registers.
          sums[row][vector] =
              as<Ints>(held(as<Vector>(add_pairs(sums[row][vector], inputs, weights[vector]))));
        }
      }
    }
  }
}

}  // namespace onnxplan::kernels::ONNXPLAN_ISA
