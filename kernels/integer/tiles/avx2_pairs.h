#pragma once

// AVX2's own product of bytes takes three instructions where words take four, but it saturates if two
// neighbouring inputs add up to more than 255. After a ReLU hardly any do. So the quads that hold such a pair
// are listed for each row, and whatever saturation takes from them is put back.

#include "kernels/integer/tiles/operands.h"

namespace onnxplan::kernels::ONNXPLAN_ISA {

// Each row of `lists` gets a count and that many quads' indices, in 32 bits each. It gives up and returns
// false if there are so many that words would be quicker.
inline bool list_large_quads(Extent extent, ByteSource in, ByteDestination lists) {
  const size_t length = divide_up(extent.columns, kQuad) * kQuad;
  if (length < kByteLanes) return false;
  const size_t most = extent.rows * length / kQuad / 32;
  size_t listed = 0;
  for (size_t row = 0; row < extent.rows; ++row) {
    auto* list = reinterpret_cast<uint32_t*>(lists.data + row * lists.pitch);
    uint32_t count = 0;
    for (size_t index = 0; index < length; index += kByteLanes) {
      // The last vector overlaps its neighbour.
      const size_t first = smaller(index, length - kByteLanes);
      const __m256i sums =
          _mm256_maddubs_epi16(read<__m256i>(in.data + row * in.pitch + first), _mm256_set1_epi8(1));
      const Bits carries = as<Bits>(sums) & 0x01000100U;
      auto large = static_cast<uint32_t>(_mm256_movemask_ps(as<__m256>(as<Ints>(carries) > 0)));
      for (large >>= (index - first) / kQuad; large != 0; large &= large - 1)
        list[++count] = static_cast<uint32_t>(index / kQuad) + __builtin_ctz(large);
    }
    list[0] = count;
    listed += count;
    if (listed > most) return false;
  }
  return true;
}

ONNXPLAN_INLINE inline Ints saturating_quads(Ints inputs, Ints weights) {
  return as<Ints>(_mm256_madd_epi16(_mm256_maddubs_epi16(as<__m256i>(inputs), as<__m256i>(weights)),
                                    _mm256_set1_epi16(1)));
}

template <size_t Rows>
ONNXPLAN_INLINE inline void add_byte_pairs(Ints (&sums)[Rows][kPanelVectors], TileOperands at,
                                           size_t list_pitch) {
  ONNXPLAN_UNROLL
  for (size_t row = 0; row < Rows; ++row) {
    const auto* list = reinterpret_cast<const uint32_t*>(at.prepared + row * list_pitch);
    for (uint32_t entry = list[0]; __builtin_expect(entry != 0, 0); --entry) {
      const Ints inputs = splat_int(at.inputs<int32_t>(row, list[entry] * kQuad));
      ONNXPLAN_UNROLL
      for (size_t vector = 0; vector < kPanelVectors; ++vector) {
        const Ints weights = at.weight_vector(vector, list[entry]);
        sums[row][vector] =
            add(sums[row][vector], add_quads(-saturating_quads(inputs, weights), inputs, weights));
      }
    }
  }
  const Words ones = Words{} + 1;
  for (; at.quads != 0; at.advance(1)) {
    const Ints weights[] = {at.weight_vector(0), at.weight_vector(1)};
    ONNXPLAN_UNROLL
    for (size_t index = 0; index < Rows * kPanelVectors; ++index) {
      // One register is left, so each product loads its inputs again.
      Ints products;
      asm("vpbroadcastd %2, %1; vpmaddubsw %3, %1, %1; vpmaddwd %4, %1, %1; vpaddd %1, %0, %0"
          : "+x"(sums[index / kPanelVectors][index % kPanelVectors]), "=&x"(products)
          : "m"(*reinterpret_cast<const uint8_t(*)[kQuad]>(at.in.data + index / kPanelVectors * at.in.pitch)),
            "x"(weights[index % kPanelVectors]), "x"(ones));
    }
  }
}

}  // namespace onnxplan::kernels::ONNXPLAN_ISA
