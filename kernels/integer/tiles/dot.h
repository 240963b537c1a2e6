#pragma once

// The tiles of SDOT and I8MM. plain.h documents each name.

#include "kernels/integer/tiles/operands.h"

namespace onnxplan::kernels::ONNXPLAN_ISA {

inline constexpr size_t kMostTilePanels = 1;

inline size_t prepared_size(size_t /*depth*/) { return 0; }
inline size_t strip_scratch(size_t /*depth*/) { return 0; }
inline ByteSource prepare_rows(const ByteProduct& job, uint8_t* /*scratch*/) { return job.in; }

// One load serves four quads of a row, by lane. Weights are loaded a quad ahead, for cores that run in order.
// Given intrinsics, GCC 12 reorders them and copies sums from register to register.
template <int Lane = 0, size_t Rows, size_t Vectors>
ONNXPLAN_INLINE inline void add_lanes(Ints (&sums)[Rows][Vectors], const TileOperands& at,
                                      const int8x16_t (&inputs)[Rows], Ints (&weights)[Vectors]) {
  ONNXPLAN_UNROLL
  for (size_t vector = 0; vector < Vectors; ++vector) {
    ONNXPLAN_UNROLL
    for (size_t row = 0; row < Rows; ++row) {
      asm volatile("sdot %0.4s, %1.16b, %2.4b[%3]"
                   : "+w"(sums[row][vector])
                   : "w"(weights[vector]), "w"(inputs[row]), "i"(Lane));
    }
    if constexpr (Lane < 3) weights[vector] = at.weight_vector(vector, Lane + 1);
  }
  if constexpr (Lane < 3) add_lanes<Lane + 1>(sums, at, inputs, weights);
}

template <size_t Rows, size_t Vectors>
ONNXPLAN_INLINE inline void add_by_lane(Ints (&sums)[Rows][Vectors], TileOperands& at) {
  for (; at.quads >= 4; at.advance(4)) {
    int8x16_t inputs[Rows];
    Ints weights[Vectors];
    ONNXPLAN_UNROLL
    for (size_t row = 0; row < Rows; ++row) inputs[row] = at.inputs<int8x16_t>(row);
    ONNXPLAN_UNROLL
    for (size_t vector = 0; vector < Vectors; ++vector) weights[vector] = at.weight_vector(vector);
    add_lanes(sums, at, inputs, weights);
  }
}

#if defined(ONNXPLAN_I8MM)

constexpr size_t tile_rows(size_t /*panels*/) { return 6; }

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

template <size_t Rows, size_t Vectors>
ONNXPLAN_INLINE inline void add_products(Ints (&sums)[Rows][Vectors], TileOperands at) {
  if constexpr (Rows % 2 == 0) {
    add_by_matrix(sums, at);
  } else {
    add_by_lane(sums, at);
  }
  add_by_quads(sums, at);
}

#else

constexpr size_t tile_rows(size_t /*panels*/) { return 4; }

template <size_t Rows, size_t Vectors>
ONNXPLAN_INLINE inline void add_products(Ints (&sums)[Rows][Vectors], TileOperands at) {
  add_by_lane(sums, at);
  add_by_quads(sums, at);
}

#endif

}  // namespace onnxplan::kernels::ONNXPLAN_ISA
