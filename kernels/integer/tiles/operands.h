#pragma once

#include "kernels/byte_panels.h"
#include "kernels/integer/simd/dot.h"
#include "kernels/integer/tiles/product.h"

namespace onnxplan::kernels::ONNXPLAN_ISA {

inline constexpr size_t kPanelVectors = kPanelWidth / kLanes;

struct TileOperands {
  ByteSource in;
  const uint8_t* weights;  // The first quad of the first panel.
  size_t panel_size;
  size_t quads;
  const uint8_t* prepared;  // The first row's share of what prepare_rows wrote.
  uint8_t* strip_scratch;
  bool is_first_tile = true;
  size_t ahead = 0;  // How far past `weights` to prefetch.

  ONNXPLAN_INLINE Ints weight_vector(size_t vector, size_t quad = 0) const {
    return read<Ints>(weights + vector / kPanelVectors * panel_size + vector % kPanelVectors * sizeof(Ints) +
                      quad * kQuadBytes);
  }
  template <class T>
  ONNXPLAN_INLINE T inputs(size_t row, size_t offset = 0) const {
    return read<T>(in.data + row * in.pitch + offset);
  }
  ONNXPLAN_INLINE void advance(size_t count, size_t input_bytes = 1) {
    // Only a hint, so it may point past the weights. That is mostly where the next layer's lie.
    __builtin_prefetch(reinterpret_cast<const void*>(reinterpret_cast<uintptr_t>(weights) + ahead), 0, 2);
    in.data = opaque(in.data + count * kQuad * input_bytes);
    weights = opaque(weights + count * kQuadBytes);
    quads -= count;
  }
};

// The plainest way, which suits VNNI.
template <size_t Rows, size_t Vectors>
ONNXPLAN_INLINE inline void add_by_quads(Ints (&sums)[Rows][Vectors], TileOperands& at) {
  for (; at.quads != 0; at.advance(1)) {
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
}

// For each row, the sum of its bytes, each times its place's byte of `factors`.
void weigh_rows(Extent extent, ByteSource in, uint32_t factors, int32_t* sums);

}  // namespace onnxplan::kernels::ONNXPLAN_ISA
