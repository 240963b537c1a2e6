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
inline ByteSource prepare_rows(Extent extent, ByteSource in, uint8_t* scratch) {
  constexpr uint32_t kSecondPair = 0x01010000;
  weigh_rows({extent.rows, divide_up(extent.columns, kQuad) * kQuad}, in, kSecondPair,
             reinterpret_cast<int32_t*>(scratch));
  return in;
}

// Cores without a dot product run in order, so each step is done for two rows before the next needs it.
template <size_t Count, size_t Rows>
ONNXPLAN_INLINE inline void add_rows(Ints (&sums)[Rows][kPanelVectors], size_t first, const TileOperands& at,
                                     const int8x16_t (&weights)[2][2]) {
  int8x16_t inputs[2][Count];
  ONNXPLAN_UNROLL
  for (size_t index = 0; index < 2 * Count; ++index) {
    const uint8_t* pair = opaque(at.in.data + (first + index % Count) * at.in.pitch + index / Count * 2);
    inputs[index / Count][index % Count] = as<int8x16_t>(vdupq_n_s16(read<int16_t>(pair)));
  }
  int16x8_t products[Count][kPanelVectors];
  ONNXPLAN_UNROLL
  for (size_t pair = 0; pair < 2; ++pair) {
    ONNXPLAN_UNROLL
    for (size_t index = 0; index < 2 * Count; ++index) {
      const int8x16_t x = inputs[pair][index / 2];
      const int8x16_t columns = weights[pair][index % 2];
      int16x8_t* two = products[index / 2] + index % 2 * 2;
      two[0] = pair == 0 ? vmull_s8(vget_low_s8(columns), vget_low_s8(x))
                         : vmlsl_s8(two[0], vget_low_s8(columns), vget_low_s8(x));
      two[1] = pair == 0 ? vmull_high_s8(columns, x) : vmlsl_high_s8(two[1], columns, x);
    }
  }
  ONNXPLAN_UNROLL
  for (size_t index = 0; index < Count * kPanelVectors; ++index) {
    Ints& sum = sums[first + index / kPanelVectors][index % kPanelVectors];
    sum = vpadalq_s16(sum, products[index / kPanelVectors][index % kPanelVectors]);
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
    const int8x16_t weights[2][2] = {{as<int8x16_t>(low.val[0]), as<int8x16_t>(high.val[0])},
                                     {~as<int8x16_t>(low.val[1]), ~as<int8x16_t>(high.val[1])}};
    ONNXPLAN_UNROLL
    for (size_t row = 0; row < Rows; row += 2) add_rows<smaller(Rows, 2)>(sums, row, at, weights);
  }
}

}  // namespace onnxplan::kernels::ONNXPLAN_ISA
