#pragma once

// Vectors of bytes, beside the vector of floats of kernels/simd/vector.h, whose rules hold here too.

#include <utility>

#include "kernels/byte_matrix.h"
#include "kernels/simd/vector.h"

namespace onnxplan::kernels::ONNXPLAN_ISA {

using Bytes = uint8_t __attribute__((vector_size(sizeof(Vector))));
using Words = int16_t __attribute__((vector_size(sizeof(Vector))));
using UnsignedWords = uint16_t __attribute__((vector_size(sizeof(Vector))));

inline constexpr size_t kByteLanes = sizeof(Bytes);
inline constexpr size_t kParts = 4;  // The vectors of 32-bit numbers that a vector of bytes widens to.

template <class To, class From>
ONNXPLAN_INLINE inline To as(From bits) {
  return __builtin_bit_cast(To, bits);
}

template <class T>
ONNXPLAN_INLINE inline T read(const void* from) {
  T value;
  __builtin_memcpy(&value, from, sizeof value);
  return value;
}
template <class T>
ONNXPLAN_INLINE inline void write(void* to, T value) {
  __builtin_memcpy(to, &value, sizeof value);
}

inline Bytes splat_byte(uint8_t x) { return Bytes{} + x; }
inline Ints splat_int(int32_t x) { return Ints{} + x; }
inline Vector to_floats(Ints x) { return __builtin_convertvector(x, Vector); }

// Sums wrap round, so that a correction may overflow on the way to a result that fits.
inline Ints add(Ints a, Ints b) { return as<Ints>(as<Bits>(a) + as<Bits>(b)); }
inline Ints multiply(Ints a, Ints b) { return as<Ints>(as<Bits>(a) * as<Bits>(b)); }

// The leading bytes of a vector. Memory past them is not touched, and loads give zero there.
#if defined(ONNXPLAN_AVX512)
struct ByteLanes {
  __mmask64 mask;
};
inline ByteLanes first_bytes(size_t count) { return {~uint64_t{0} >> (kByteLanes - count)}; }
inline Bytes load(const uint8_t* from, ByteLanes lanes) {
  return as<Bytes>(_mm512_maskz_loadu_epi8(lanes.mask, from));
}
inline void store(uint8_t* to, Bytes value, ByteLanes lanes) {
  _mm512_mask_storeu_epi8(to, lanes.mask, as<__m512i>(value));
}
#else
struct ByteLanes {
  size_t count;
};
inline ByteLanes first_bytes(size_t count) { return {count}; }

// A call to memcpy would spill every live vector.
ONNXPLAN_INLINE inline void copy_part(const uint8_t* from, uint8_t* to, size_t count) {
  ONNXPLAN_UNROLL
  for (size_t piece = kByteLanes / 2; piece != 0; piece /= 2) {
    if ((count & piece) == 0) continue;
    __builtin_memcpy(to, from, piece);
    from += piece;
    to += piece;
  }
}
ONNXPLAN_INLINE inline Bytes load(const uint8_t* from, ByteLanes lanes) {
  if (lanes.count == kByteLanes) return read<Bytes>(from);
  uint8_t staged[kByteLanes] = {};
  copy_part(from, staged, lanes.count);
  return read<Bytes>(staged);
}
ONNXPLAN_INLINE inline void store(uint8_t* to, Bytes value, ByteLanes lanes) {
  if (lanes.count == kByteLanes) return write(to, value);
  uint8_t staged[kByteLanes];
  write(staged, value);
  copy_part(staged, to, lanes.count);
}
#endif
inline Bytes load(const uint8_t* from, AllLanes /*lanes*/) { return read<Bytes>(from); }
inline void store(uint8_t* to, Bytes value, AllLanes /*lanes*/) { write(to, value); }

// Calls body(index, lanes) for each vector of a row of bytes.
ONNXPLAN_INLINE inline void for_each_byte_vector(size_t count, auto body) {
  size_t index = 0;
  for (; index + kByteLanes <= count; index += kByteLanes) body(index, AllLanes{});
  if (index < count) body(index, first_bytes(count - index));
}

// Interleaves the first (0) or second (1) halves of each 16 bytes, which is all that x86 does in one step.
template <size_t Half, class V>
ONNXPLAN_INLINE inline V zip(V a, V b) {
  constexpr size_t kCount = sizeof(V) / sizeof(a[0]);
  constexpr size_t kBlock = 16 / sizeof(a[0]);
  return [&]<size_t... I>(std::index_sequence<I...>) ONNXPLAN_INLINE -> V {
    return __builtin_shufflevector(
        a, b, (I / kBlock * kBlock + Half * kBlock / 2 + I % kBlock / 2 + I % 2 * kCount)...);
  }(std::make_index_sequence<kCount>());
}

template <size_t Half>
ONNXPLAN_INLINE inline auto half_of(Bytes x) {
  return [&]<size_t... I>(std::index_sequence<I...>) ONNXPLAN_INLINE {
    return __builtin_shufflevector(x, x, (Half * kByteLanes / 2 + I)...);
  }(std::make_index_sequence<kByteLanes / 2>());
}

// 32 bits for each lane of a vector of bytes, in the order that zips leave them: see woven_place.
template <class V>
struct Woven {
  V part[kParts];
};

// Where a byte's lane goes among the lanes of all parts. With vectors of 16 bytes it stays where it is.
constexpr size_t woven_place(size_t lane) { return lane % 16 / 4 * kLanes + lane / 16 * 4 + lane % 4; }

// Joins a lane's four bytes, `a` being the lowest.
ONNXPLAN_INLINE inline Woven<Ints> weave(Bytes a, Bytes b, Bytes c, Bytes d) {
  const Words low[] = {as<Words>(zip<0>(a, b)), as<Words>(zip<1>(a, b))};
  const Words high[] = {as<Words>(zip<0>(c, d)), as<Words>(zip<1>(c, d))};
  return {{as<Ints>(zip<0>(low[0], high[0])), as<Ints>(zip<1>(low[0], high[0])),
           as<Ints>(zip<0>(low[1], high[1])), as<Ints>(zip<1>(low[1], high[1]))}};
}
ONNXPLAN_INLINE inline Woven<Ints> widen(Bytes x) { return weave(x, Bytes{}, Bytes{}, Bytes{}); }

// Calls make(part) for each part.
ONNXPLAN_INLINE inline auto by_part(auto make) {
  return Woven<decltype(make(0))>{{make(0), make(1), make(2), make(3)}};
}

// Reads bytes of either type as unsigned ones, with the zero point that then belongs to them.
struct AsUnsigned {
  AsUnsigned(bool is_signed, int32_t zero)
      : flip(splat_byte(is_signed ? kTopBit : 0)), zero_point(is_signed ? zero + kTopBit : zero) {}
  explicit AsUnsigned(const ByteInput& input) : AsUnsigned(input.is_signed, input.zero_point) {}

  Bytes flip;
  int32_t zero_point;
};

}  // namespace onnxplan::kernels::ONNXPLAN_ISA
