#pragma once

// The tile of NEON without a dot product. plain.h documents each name.
//
// Two products of bytes can overflow 16 bits when added, but never when subtracted. So a quad's second pair
// goes in as -(~w) * x, which is w * x + x, and those surplus inputs are taken off for each row. That makes
// three instructions for sixteen products, where widening each product would take four.

#include "kernels/integer/tiles/operands.h"

namespace onnxplan::kernels::ONNXPLAN_ISA {

inline constexpr size_t kMostTilePanels = 1;
constexpr size_t tile_rows(size_t /*panels*/) { return 4; }

inline size_t prepared_size(size_t /*depth*/) { return sizeof(int32_t); }
inline size_t strip_scratch(size_t /*depth*/) { return 0; }
inline ByteSource prepare_rows(const ByteProduct& job, uint8_t* scratch) {
  constexpr uint32_t kSecondPair = 0x01010000;
  weigh_rows({job.extent.rows, divide_up(job.depth, kQuad) * kQuad}, job.in, kSecondPair,
             reinterpret_cast<int32_t*>(scratch));
  return job.in;
}

// Cores without a dot product run in order, so each step is done for two rows before the next needs it. See
// dot.h for why this is assembly.
template <size_t Count, size_t Rows>
ONNXPLAN_INLINE inline void add_rows(Ints (&sums)[Rows][kPanelVectors], size_t first, const TileOperands& at,
                                     Words (&weights)[2][2]) {
  Words products[Count][kPanelVectors];
  Words inputs[2][Count];
  ONNXPLAN_UNROLL
  for (size_t index = 0; index < 2 * Count; ++index) {
    const uint8_t* pair = opaque(at.in.data + (first + index % Count) * at.in.pitch + index / Count * 2);
    inputs[index / Count][index % Count] = vdupq_n_s16(read<int16_t>(pair));
  }
  ONNXPLAN_UNROLL
  for (size_t index = 0; index < 2 * Count; ++index) {
    Words* two = products[index / 2] + index % 2 * 2;
    asm volatile("smull %0.8h, %1.8b, %2.8b"
                 : "=w"(two[0])
                 : "w"(weights[0][index % 2]), "w"(inputs[0][index / 2]));
    asm volatile("smull2 %0.8h, %1.16b, %2.16b"
                 : "=w"(two[1])
                 : "w"(weights[0][index % 2]), "w"(inputs[0][index / 2]));
    if (first == 0 && index == 0) {
      weights[1][0] = ~weights[1][0];
      weights[1][1] = ~weights[1][1];
    }
  }
  ONNXPLAN_UNROLL
  for (size_t index = 0; index < 2 * Count; ++index) {
    Words* two = products[index / 2] + index % 2 * 2;
    asm volatile("smlsl %0.8h, %2.8b, %3.8b\n smlsl2 %1.8h, %2.16b, %3.16b"
                 : "+&w"(two[0]), "+w"(two[1])
                 : "w"(weights[1][index % 2]), "w"(inputs[1][index / 2]));
  }
  ONNXPLAN_UNROLL
  for (size_t index = 0; index < Count * kPanelVectors; ++index) {
    asm volatile("sadalp %0.4s, %1.8h"
                 : "+w"(sums[first + index / kPanelVectors][index % kPanelVectors])
                 : "w"(products[index / kPanelVectors][index % kPanelVectors]));
  }
}

template <size_t Rows, size_t Vectors>
ONNXPLAN_INLINE inline void add_products(Ints (&sums)[Rows][Vectors], TileOperands at) {
  ONNXPLAN_UNROLL
  for (size_t row = 0; row < Rows; ++row) {
    const int32_t surplus = read<int32_t>(at.prepared + row * sizeof(int32_t));
    ONNXPLAN_UNROLL
    for (size_t vector = 0; vector < Vectors; ++vector)
      sums[row][vector] = vsubq_s32(sums[row][vector], splat_int(surplus));
  }
  for (; at.quads != 0; at.advance(1)) {
    // Taking each quad's pairs apart makes neighbouring products belong to one column.
    const auto* words = reinterpret_cast<const int16_t*>(at.weights);
    const int16x8x2_t low = vld2q_s16(words);
    const int16x8x2_t high = vld2q_s16(words + kPanelWidth);
    Words weights[2][2] = {{low.val[0], high.val[0]}, {low.val[1], high.val[1]}};
    ONNXPLAN_UNROLL
    for (size_t row = 0; row < Rows; row += 2) add_rows<smaller(Rows, 2)>(sums, row, at, weights);
  }
}

}  // namespace onnxplan::kernels::ONNXPLAN_ISA
