#pragma once

// The inner loop of a byte product, for each instruction set.

#include "kernels/integer/byte_panels.h"
#include "kernels/integer/simd/dot.h"

namespace onnxplan::kernels::ONNXPLAN_ISA {

inline constexpr size_t kPanelVectors = kPanelWidth / kLanes;

// AVX2 multiplies 16-bit numbers, so a product first widens its rows: see widen_rows.
#if defined(ONNXPLAN_AVX2)
inline constexpr bool kWidensRows = true;
#else
inline constexpr bool kWidensRows = false;
#endif

// A tile is at most as wide as one vector of its results, and as high as the registers allow.
inline constexpr size_t kMostTilePanels = kByteLanes / kPanelWidth == 4 ? 4 : 1;
constexpr size_t tile_rows(size_t panels) {
  if (kMostTilePanels > 1) return panels == kMostTilePanels ? 6 : 8;
  if (kHasQuadProduct || kWidensRows) return 6;
  return kRegisters >= 8 * kPanelVectors ? 4 : 2;
}

struct TileOperands {
  ByteSource in;
  const uint8_t* weights;  // The first quad of the first panel.
  size_t panel_size;
  size_t quads;
  size_t ahead = 0;  // How far past `weights` to prefetch.

  ONNXPLAN_INLINE Ints weight_vector(size_t vector, size_t quad = 0) const {
    return read<Ints>(weights + vector / kPanelVectors * panel_size + vector % kPanelVectors * sizeof(Ints) +
                      quad * kQuadBytes);
  }
  template <class T>
  ONNXPLAN_INLINE T inputs(size_t row) const {
    return read<T>(in.data + row * in.pitch);
  }
  ONNXPLAN_INLINE void advance(size_t count) {
    // Only a hint, so it may point past the weights. That is mostly where the next layer's lie.
    __builtin_prefetch(reinterpret_cast<const void*>(reinterpret_cast<uintptr_t>(weights) + ahead), 0, 2);
    in.data = opaque(in.data + count * kQuad * (kWidensRows ? 2 : 1));
    weights = opaque(weights + count * kQuadBytes);
    quads -= count;
  }
};

template <size_t Rows, size_t Vectors>
ONNXPLAN_INLINE inline void add_one_quad(Ints (&sums)[Rows][Vectors], const TileOperands& at) {
  Ints weights[Vectors];
  ONNXPLAN_UNROLL
  for (size_t vector = 0; vector < Vectors; ++vector) {
    weights[vector] = as<Ints>(held(as<Vector>(at.weight_vector(vector))));
  }
  ONNXPLAN_UNROLL
  for (size_t row = 0; row < Rows; ++row) {
    const Ints inputs = splat_int(at.inputs<int32_t>(row));
    ONNXPLAN_UNROLL
    for (size_t vector = 0; vector < Vectors; ++vector) {
      sums[row][vector] = add_quads(sums[row][vector], inputs, weights[vector]);
    }
  }
}

#if defined(ONNXPLAN_DOT) || defined(ONNXPLAN_I8MM)

// One load serves four quads of a row, by lane.
template <size_t Rows, size_t Vectors>
ONNXPLAN_INLINE inline void add_by_lane(Ints (&sums)[Rows][Vectors], TileOperands& at) {
  for (; at.quads >= 4; at.advance(4)) {
    int8x16_t inputs[Rows];
    ONNXPLAN_UNROLL
    for (size_t row = 0; row < Rows; ++row) inputs[row] = at.inputs<int8x16_t>(row);
    const auto add_lane = [&]<int Lane>(std::integral_constant<int, Lane>) ONNXPLAN_INLINE {
      ONNXPLAN_UNROLL
      for (size_t vector = 0; vector < Vectors; ++vector) {
        const auto weights = as<int8x16_t>(at.weight_vector(vector, Lane));
        ONNXPLAN_UNROLL
        for (size_t row = 0; row < Rows; ++row) {
          sums[row][vector] = vdotq_laneq_s32(sums[row][vector], weights, inputs[row], Lane);
        }
      }
    };
    [&]<int... Lane>(std::integer_sequence<int, Lane...>) ONNXPLAN_INLINE {
      (add_lane(std::integral_constant<int, Lane>()), ...);
    }(std::make_integer_sequence<int, 4>());
  }
}

#endif
#if defined(ONNXPLAN_I8MM)

// Trades the second half of `a` for the first half of `b`.
ONNXPLAN_INLINE inline void trade_halves(Ints& a, Ints& b) {
  const Ints first = __builtin_shufflevector(a, b, 0, 1, 4, 5);
  b = __builtin_shufflevector(a, b, 2, 3, 6, 7);
  a = first;
}

// SMMLA multiplies two rows by two columns over eight inputs. Zipping two quads of the plan's own panels
// gives it those columns, which costs less than a second copy of the weights would.
template <size_t Rows, size_t Vectors>
ONNXPLAN_INLINE inline void add_by_matrix(Ints (&sums)[Rows][Vectors], TileOperands& at) {
  const auto trade_all = [&]() ONNXPLAN_INLINE {
    ONNXPLAN_UNROLL
    for (size_t index = 0; index < Rows / 2 * Vectors; ++index) {
      trade_halves(sums[index / Vectors * 2][index % Vectors],
                   sums[index / Vectors * 2 + 1][index % Vectors]);
    }
  };
  trade_all();
  for (; at.quads >= 2; at.advance(2)) {
    int8x16_t inputs[Rows / 2];
    ONNXPLAN_UNROLL
    for (size_t row = 0; row < Rows; row += 2) {
      inputs[row / 2] = vcombine_s8(at.inputs<int8x8_t>(row), at.inputs<int8x8_t>(row + 1));
    }
    ONNXPLAN_UNROLL
    for (size_t vector = 0; vector < Vectors; ++vector) {
      const Ints first = at.weight_vector(vector);
      const Ints second = at.weight_vector(vector, 1);
      const int8x16_t columns[] = {as<int8x16_t>(zip<0>(first, second)),
                                   as<int8x16_t>(zip<1>(first, second))};
      ONNXPLAN_UNROLL
      for (size_t row = 0; row < Rows; ++row) {
        sums[row][vector] = vmmlaq_s32(sums[row][vector], inputs[row / 2], columns[row % 2]);
      }
    }
  }
  trade_all();
}

#elif defined(ONNXPLAN_NEON) && !defined(ONNXPLAN_DOT)

// Products of bytes fill 16 bits, and neighbours are added while they widen. The first two and the last two
// inputs of a quad are taken apart, so that neighbours belong to one column.
template <size_t Rows, size_t Vectors>
ONNXPLAN_INLINE inline void add_by_pairs(Ints (&sums)[Rows][Vectors], TileOperands& at) {
  for (; at.quads != 0; at.advance(1)) {
    const auto* words = reinterpret_cast<const int16_t*>(at.weights);
    const int16x8x2_t weights[] = {vld2q_s16(words), vld2q_s16(words + kPanelWidth)};
    ONNXPLAN_UNROLL
    for (size_t row = 0; row < Rows; ++row) {
      ONNXPLAN_UNROLL
      for (size_t pair = 0; pair < 2; ++pair) {
        const auto inputs =
            as<int8x16_t>(vdupq_n_s16(read<int16_t>(at.in.data + row * at.in.pitch + 2 * pair)));
        int16x8_t products[Vectors];
        ONNXPLAN_UNROLL
        for (size_t half = 0; half < 2; ++half) {
          const auto columns = as<int8x16_t>(weights[half].val[pair]);
          products[2 * half] = vmull_s8(vget_low_s8(columns), vget_low_s8(inputs));
          products[2 * half + 1] = vmull_high_s8(columns, inputs);
        }
        ONNXPLAN_UNROLL
        for (size_t vector = 0; vector < Vectors; ++vector) {
          sums[row][vector] = vpadalq_s16(sums[row][vector], products[vector]);
        }
      }
    }
  }
}

#elif defined(ONNXPLAN_AVX2)

// Each quad becomes four words, its even inputs first. Rows of `out` are rounded up to whole vectors.
inline void widen_rows(Extent extent, ByteSource in, ByteDestination out) {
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
}

template <size_t Rows, size_t Vectors>
ONNXPLAN_INLINE inline void add_by_words(Ints (&sums)[Rows][Vectors], TileOperands& at) {
  for (; at.quads != 0; at.advance(1)) {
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
        const auto inputs =
            as<Words>(splat_int(read<int32_t>(at.in.data + row * at.in.pitch + parity * kQuad)));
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

#endif

template <size_t Rows, size_t Vectors>
ONNXPLAN_INLINE inline void add_products(Ints (&sums)[Rows][Vectors], TileOperands at) {
#if defined(ONNXPLAN_I8MM)
  if constexpr (Rows % 2 == 0) {
    add_by_matrix(sums, at);
  } else {
    add_by_lane(sums, at);
  }
#elif defined(ONNXPLAN_DOT)
  add_by_lane(sums, at);
#elif defined(ONNXPLAN_NEON)
  add_by_pairs(sums, at);
#elif defined(ONNXPLAN_AVX2)
  add_by_words(sums, at);
#endif
  for (; at.quads != 0; at.advance(1)) add_one_quad(sums, at);
}

}  // namespace onnxplan::kernels::ONNXPLAN_ISA
